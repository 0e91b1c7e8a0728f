# The bones of an OptiTrack Motive skeleton. Each starts at the joint nearer the hips.
# Face is no bone: the reader of Motive's exports places it by the head's rotation.
name: motive_bones
joints: [Chest, Neck, Head, Face, LUArm, RUArm, LFArm, RFArm, LHand, RHand,
         LThigh, RThigh, LShin, RShin, LFoot, RFoot]
derived:
  nose: [Face]
  head: [Head]
  left_shoulder: [LUArm]
  right_shoulder: [RUArm]
  left_elbow: [LFArm]
  right_elbow: [RFArm]
  left_wrist: [LHand]
  right_wrist: [RHand]
  left_hip: [LThigh]
  right_hip: [RThigh]
  left_knee: [LShin]
  right_knee: [RShin]
  left_ankle: [LFoot]
  right_ankle: [RFoot]
