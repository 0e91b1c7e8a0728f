rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 4800000000
  files:
  - duration:
      nanoseconds: 4800000000
    message_count: 72
    path: welcome.mcap
    starting_time:
      nanoseconds_since_epoch: 100000000000
  message_count: 72
  relative_file_paths:
  - welcome.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 100000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /roles
      offered_qos_profiles: ''
      serialization_format: cdr
      type: group_msgs/msg/Roles
      type_description_hash: 
        RIHS01_afcc435c4a6a13ba52ded0c1648e78a95ba7b5532d7db593be78d4765cc3efd4
  - message_count: 25
    topic_metadata:
      name: /skeletons
      offered_qos_profiles: ''
      serialization_format: cdr
      type: group_msgs/msg/SkeletonArray
      type_description_hash: 
        RIHS01_3648eb7f00034a599679603ca307a0906440dce3874722757e6d7a2f7272fd6c
  - message_count: 25
    topic_metadata:
      name: /groups
      offered_qos_profiles: ''
      serialization_format: cdr
      type: group_msgs/msg/GroupArray
      type_description_hash: 
        RIHS01_0bd7906e3c15a713eed8bfefa35310b952c8a23905c810061602c1d14eba5307
  - message_count: 21
    topic_metadata:
      name: /group_behavior
      offered_qos_profiles: ''
      serialization_format: cdr
      type: group_msgs/msg/GroupBehavior
      type_description_hash: 
        RIHS01_9ae1ceec69946552f056d448f9d812ab426f9dee762f10b0249034b2887091cc
  version: 8
