# The segments of a Vicon subject, by their usual bone names. Each starts at the joint nearer the hips.
name: vicon_segments
joints: [Hips, Neck, Head, LeftArm, RightArm, LeftForeArm, RightForeArm, LeftHand, RightHand,
         LeftUpLeg, RightUpLeg, LeftLeg, RightLeg, LeftFoot, RightFoot]
derived:
  head: [Head]
  left_shoulder: [LeftArm]
  right_shoulder: [RightArm]
  left_elbow: [LeftForeArm]
  right_elbow: [RightForeArm]
  left_wrist: [LeftHand]
  right_wrist: [RightHand]
  left_hip: [LeftUpLeg]
  right_hip: [RightUpLeg]
  left_knee: [LeftLeg]
  right_knee: [RightLeg]
  left_ankle: [LeftFoot]
  right_ankle: [RightFoot]
