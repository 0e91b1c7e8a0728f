# The head and joint markers of the Helen Hayes set.
name: helen_hayes
joints: [Top.Head, Front.Head, L.Shoulder, R.Shoulder, L.Elbow, R.Elbow, L.Wrist, R.Wrist,
         L.ASIS, R.ASIS, L.Knee, R.Knee, L.Ankle, R.Ankle]
derived:
  nose: [Front.Head]
  head_top: [Top.Head]
  left_shoulder: [L.Shoulder]
  right_shoulder: [R.Shoulder]
  left_elbow: [L.Elbow]
  right_elbow: [R.Elbow]
  left_wrist: [L.Wrist]
  right_wrist: [R.Wrist]
  left_hip: [L.ASIS]
  right_hip: [R.ASIS]
  left_knee: [L.Knee]
  right_knee: [R.Knee]
  left_ankle: [L.Ankle]
  right_ankle: [R.Ankle]
