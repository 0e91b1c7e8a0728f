# The TF links of a ROS4HRI body (REP 155), root first. The last three come from its face frame.
name: ros4hri
joints: [body, head, l_shoulder, r_shoulder, l_elbow, r_elbow, l_wrist, r_wrist,
         l_hip, r_hip, l_knee, r_knee, l_ankle, r_ankle, nose, left_ear, right_ear]
derived:
  left_shoulder: [l_shoulder]
  right_shoulder: [r_shoulder]
  left_elbow: [l_elbow]
  right_elbow: [r_elbow]
  left_wrist: [l_wrist]
  right_wrist: [r_wrist]
  left_hip: [l_hip]
  right_hip: [r_hip]
  left_knee: [l_knee]
  right_knee: [r_knee]
  left_ankle: [l_ankle]
  right_ankle: [r_ankle]
