# The fields of each source's messages, for bags that carry no definitions (before Iron).
hri_msgs:
  IdsList: std_msgs/Header header, string[] ids
mocap4r2_msgs:
  Marker: int8 id_type, int32 marker_index, string marker_name, geometry_msgs/Point translation
  Markers: std_msgs/Header header, uint32 frame_number, Marker[] markers
  RigidBody: string rigid_body_name, Marker[] markers, geometry_msgs/Pose pose
  RigidBodies: std_msgs/Header header, uint32 frame_number, RigidBody[] rigidbodies
mocap_interfaces:
  Marker: std_msgs/Header header, int8 id_type, int32 marker_index, string marker_name,
    geometry_msgs/Point translation
  MarkerArray: std_msgs/Header header, uint32 seq, Marker[] markers
  RigidBody: std_msgs/Header header, string rigid_body_name, Marker[] markers,
    geometry_msgs/Pose pose
  RigidBodyArray: std_msgs/Header header, uint32 seq, RigidBody[] rigid_bodies
people_msgs:
  Person: string name, geometry_msgs/Point position, geometry_msgs/Point velocity,
    float64 reliability, string[] tagnames, string[] tags
  People: std_msgs/Header header, Person[] people
yolo_msgs:
  Point2D: float64 x, float64 y
  Vector2: float64 x, float64 y
  Pose2D: Point2D position, float64 theta
  BoundingBox2D: Pose2D center, Vector2 size
  BoundingBox3D: geometry_msgs/Pose center, geometry_msgs/Vector3 size, string frame_id
  Mask: int32 height, int32 width, Point2D[] data
  KeyPoint2D: int32 id, Point2D point, float64 score
  KeyPoint2DArray: KeyPoint2D[] data
  KeyPoint3D: int32 id, geometry_msgs/Point point, float64 score
  KeyPoint3DArray: KeyPoint3D[] data, string frame_id
  Detection: int32 class_id, string class_name, float64 score, string id, BoundingBox2D bbox,
    BoundingBox3D bbox3d, Mask mask, KeyPoint2DArray keypoints, KeyPoint3DArray keypoints3d
  DetectionArray: std_msgs/Header header, Detection[] detections
zed_msgs: &zed
  Keypoint2Di: uint32[2] kp
  Keypoint2Df: float32[2] kp
  Keypoint3D: float32[3] kp
  BoundingBox2Di: Keypoint2Di[4] corners
  BoundingBox2Df: Keypoint2Df[4] corners
  BoundingBox3D: Keypoint3D[8] corners
  Skeleton2D: Keypoint2Df[70] keypoints
  Skeleton3D: Keypoint3D[70] keypoints
  Object: string label, int16 label_id, string sublabel, float32 confidence, float32[3] position,
    float32[6] position_covariance, float32[3] velocity, bool tracking_available,
    int8 tracking_state, int8 action_state, BoundingBox2Di bounding_box_2d,
    BoundingBox3D bounding_box_3d, float32[3] dimensions_3d, bool skeleton_available,
    int8 body_format, BoundingBox2Df head_bounding_box_2d, BoundingBox3D head_bounding_box_3d,
    float32[3] head_position, Skeleton2D skeleton_2d, Skeleton3D skeleton_3d
  ObjectsStamped: std_msgs/Header header, Object[] objects
zed_interfaces: *zed
