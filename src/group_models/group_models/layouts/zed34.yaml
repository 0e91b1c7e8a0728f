# ZED BODY_34: the Azure Kinect order, then the heels.
name: zed34
joints: [pelvis, spine_navel, spine_chest, neck,
         left_clavicle, left_shoulder, left_elbow, left_wrist, left_hand, left_handtip, left_thumb,
         right_clavicle, right_shoulder, right_elbow, right_wrist,
         right_hand, right_handtip, right_thumb,
         left_hip, left_knee, left_ankle, left_foot, right_hip, right_knee, right_ankle, right_foot,
         head, nose, left_eye, left_ear, right_eye, right_ear, left_heel, right_heel]
