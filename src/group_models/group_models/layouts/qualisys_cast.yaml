# The head and joint markers of Qualisys's CAST and IOR sets. Walking CAST trials lack the knees.
name: qualisys_cast
joints: [SGL, L_HEAD, R_HEAD, L_SAE, R_SAE, L_HLE, R_HLE, L_RSP, R_RSP, L_IAS, L_IPS, R_IAS, R_IPS,
         L_FLE, R_FLE, L_FAL, R_FAL]
derived:
  nose: [SGL]
  left_ear: [L_HEAD]
  right_ear: [R_HEAD]
  left_shoulder: [L_SAE]
  right_shoulder: [R_SAE]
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
