# The head and joint markers of OptiTrack Motive's larger sets, which have one marker on each wrist.
name: motive_core
joints: [HeadTop, HeadFront, HeadLeft, HeadRight, LShoulderTop, RShoulderTop, LElbowOut, RElbowOut,
         LWristOut, RWristOut, WaistLFront, WaistRFront, WaistLBack, WaistRBack,
         LKneeOut, RKneeOut, LAnkleOut, RAnkleOut]
derived:
  nose: [HeadFront]
  head_top: [HeadTop]
  left_ear: [HeadLeft]
  right_ear: [HeadRight]
  left_shoulder: [LShoulderTop]
  right_shoulder: [RShoulderTop]
  left_elbow: [LElbowOut]
  right_elbow: [RElbowOut]
  left_wrist: [LWristOut]
  right_wrist: [RWristOut]
  left_hip: [WaistLFront, WaistLBack]
  right_hip: [WaistRFront, WaistRBack]
  left_knee: [LKneeOut]
  right_knee: [RKneeOut]
  left_ankle: [LAnkleOut]
  right_ankle: [RAnkleOut]
