# OpenPose's names, which OpenCap and Pose2Sim keep.
name: openpose
joints: [Nose, Head, LEye, REye, LEar, REar, LShoulder, RShoulder, LElbow, RElbow, LWrist, RWrist,
         LHip, RHip, LKnee, RKnee, LAnkle, RAnkle, Neck, MidHip]
derived:
  nose: [Nose]
  head: [Neck]  # Not Head, the crown, which is ahead of the nose when someone looks down.
  left_eye: [LEye]
  right_eye: [REye]
  left_ear: [LEar]
  right_ear: [REar]
  left_shoulder: [LShoulder]
  right_shoulder: [RShoulder]
  left_elbow: [LElbow]
  right_elbow: [RElbow]
  left_wrist: [LWrist]
  right_wrist: [RWrist]
  left_hip: [LHip]
  right_hip: [RHip]
  left_knee: [LKnee]
  right_knee: [RKnee]
  left_ankle: [LAnkle]
  right_ankle: [RAnkle]
