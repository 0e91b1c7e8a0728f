# The COCO keypoints. Every other layout has these joints by name, or derives them.
name: coco17
joints: [nose, left_eye, right_eye, left_ear, right_ear,
         left_shoulder, right_shoulder, left_elbow, right_elbow, left_wrist, right_wrist,
         left_hip, right_hip, left_knee, right_knee, left_ankle, right_ankle]
center: [left_shoulder, right_shoulder]
edges:
  - [nose, left_eye]
  - [nose, right_eye]
  - [left_eye, left_ear]
  - [right_eye, right_ear]
  - [left_ear, left_shoulder]
  - [right_ear, right_shoulder]
  - [left_shoulder, right_shoulder]
  - [left_shoulder, left_elbow]
  - [right_shoulder, right_elbow]
  - [left_elbow, left_wrist]
  - [right_elbow, right_wrist]
  - [left_shoulder, left_hip]
  - [right_shoulder, right_hip]
  - [left_hip, right_hip]
  - [left_hip, left_knee]
  - [right_hip, right_knee]
  - [left_knee, left_ankle]
  - [right_knee, right_ankle]
