rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 30000000
  files:
  - duration:
      nanoseconds: 30000000
    message_count: 31
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 31
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 22
    topic_metadata:
      name: /agent_events
      offered_qos_profiles: []
      serialization_format: cdr
      type: group_msgs/msg/AgentEventArray
      type_description_hash: 
        RIHS01_d01b02b64193c6e66b14f8582e5da5c6ecb3cf32236c1ce64d61ef1078c0907d
  - message_count: 9
    topic_metadata:
      name: /activities
      offered_qos_profiles: []
      serialization_format: cdr
      type: group_msgs/msg/AgentActivityArray
      type_description_hash: 
        RIHS01_1c259423e96af817eeefcf526feef3e10ba3ab24deb820bd793d0b12bd55394b
  version: 9
