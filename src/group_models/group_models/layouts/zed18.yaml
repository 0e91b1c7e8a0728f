# ZED BODY_18, which is OpenPose's COCO order: the right side comes first.
name: zed18
joints: [nose, neck, right_shoulder, right_elbow, right_wrist, left_shoulder, left_elbow, left_wrist,
         right_hip, right_knee, right_ankle, left_hip, left_knee, left_ankle,
         right_eye, left_eye, right_ear, left_ear]
