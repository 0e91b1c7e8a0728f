# The joint markers of the Davis gait protocol, as BTS names them. It has no head or arms.
name: davis
joints: [l should, r should, l asis, r asis, l knee 1, r knee 1, l mall, r mall]
derived:
  left_shoulder: [l should]
  right_shoulder: [r should]
  left_hip: [l asis]
  right_hip: [r asis]
  left_knee: [l knee 1]
  right_knee: [r knee 1]
  left_ankle: [l mall]
  right_ankle: [r mall]
