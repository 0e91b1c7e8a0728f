# Plug-in Gait with one marker on the sacrum, in place of the two behind the hips.
name: plug_in_gait_sacrum
joints: [LFHD, RFHD, LBHD, RBHD, LSHO, RSHO, LELB, RELB, LWRA, LWRB, RWRA, RWRB, LASI, RASI, LKNE,
         RKNE, LANK, RANK, SACR]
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
  left_hip: [LASI]
  right_hip: [RASI]
  left_knee: [LKNE]
  right_knee: [RKNE]
  left_ankle: [LANK]
  right_ankle: [RANK]
