# Qualisys's anatomical names, with a band of four head markers and SAJ at the shoulder.
name: qualisys_gait
joints: [L_HDF, R_HDF, L_HDB, R_HDB, L_SAJ, R_SAJ, L_HLE, R_HLE, L_RSP, R_RSP, L_IAS, L_IPS, R_IAS,
         R_IPS, L_FLE, R_FLE, L_FAL, R_FAL]
derived:
  nose: [L_HDF, R_HDF]
  left_ear: [L_HDF, L_HDB]
  right_ear: [R_HDF, R_HDB]
  left_shoulder: [L_SAJ]
  right_shoulder: [R_SAJ]
  left_elbow: [L_HLE]
  right_elbow: [R_HLE]
  left_wrist: [L_RSP]
  right_wrist: [R_RSP]
  left_hip: [L_IAS, L_IPS]
  right_hip: [R_IAS, R_IPS]
  left_knee: [L_FLE]
  right_knee: [R_FLE]
  left_ankle: [L_FAL]
  right_ankle: [R_FAL]
