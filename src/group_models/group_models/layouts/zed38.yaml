# ZED BODY_38.
name: zed38
joints: [pelvis, spine_1, spine_2, spine_3, neck, nose, left_eye, right_eye, left_ear, right_ear,
         left_clavicle, right_clavicle, left_shoulder, right_shoulder, left_elbow, right_elbow,
         left_wrist, right_wrist, left_hip, right_hip, left_knee, right_knee,
         left_ankle, right_ankle, left_big_toe, right_big_toe, left_small_toe, right_small_toe,
         left_heel, right_heel, left_hand_thumb_4, right_hand_thumb_4,
         left_hand_index_1, right_hand_index_1, left_hand_middle_4, right_hand_middle_4,
         left_hand_pinky_1, right_hand_pinky_1]
