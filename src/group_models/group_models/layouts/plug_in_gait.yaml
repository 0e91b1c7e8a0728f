# The markers of Vicon's full-body Plug-in Gait set that mark the head and the joints.
name: plug_in_gait
joints: [LFHD, RFHD, LBHD, RBHD, LSHO, RSHO, LELB, RELB, LWRA, LWRB, RWRA, RWRB,
         LASI, RASI, LPSI, RPSI, LKNE, RKNE, LANK, RANK]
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
  left_hip: [LASI, LPSI]
  right_hip: [RASI, RPSI]
  left_knee: [LKNE]
  right_knee: [RKNE]
  left_ankle: [LANK]
  right_ankle: [RANK]
