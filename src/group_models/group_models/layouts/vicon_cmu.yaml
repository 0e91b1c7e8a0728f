# The CMU motion capture database's markers: Plug-in Gait, with other names at the waist.
name: vicon_cmu
joints: [LFHD, RFHD, LBHD, RBHD, LSHO, RSHO, LELB, RELB, LWRA, LWRB, RWRA, RWRB,
         LFWT, RFWT, LBWT, RBWT, LKNE, RKNE, LANK, RANK]
derived:
  nose: [LFHD, RFHD]
  left_ear: [LFHD, LBHD]
  right_ear: [RFHD, RBHD]
  left_shoulder: [LSHO]
  right_shoulder: [RSHO]
  left_elbow: [LELB]
  right_elbow: [RELB]
  left_wrist: [LWRA, LWRB]
  right_wrist: [RWRA, RWRB]
  left_hip: [LFWT, LBWT]
  right_hip: [RFWT, RBWT]
  left_knee: [LKNE]
  right_knee: [RKNE]
  left_ankle: [LANK]
  right_ankle: [RANK]
