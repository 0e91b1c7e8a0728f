# The head and joint markers of OpenSim's gait examples. Walking trials lack knees and ankles.
name: opensim_gait
joints: [Top.Head, L.Temple, R.Temple, L.Acromium, R.Acromium, L.Elbow, R.Elbow,
         L.Wrist.Med, L.Wrist.Lat, R.Wrist.Med, R.Wrist.Lat, L.ASIS, R.ASIS,
         L.Knee.Lat, R.Knee.Lat, L.Ankle.Lat, R.Ankle.Lat]
derived:
  head_top: [Top.Head]
  left_ear: [L.Temple]
  right_ear: [R.Temple]
  left_shoulder: [L.Acromium]
  right_shoulder: [R.Acromium]
  left_elbow: [L.Elbow]
  right_elbow: [R.Elbow]
  left_wrist: [L.Wrist.Med, L.Wrist.Lat]
  right_wrist: [R.Wrist.Med, R.Wrist.Lat]
  left_hip: [L.ASIS]
  right_hip: [R.ASIS]
  left_knee: [L.Knee.Lat]
  right_knee: [R.Knee.Lat]
  left_ankle: [L.Ankle.Lat]
  right_ankle: [R.Ankle.Lat]
