rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 17750000000
  files:
  - duration:
      nanoseconds: 17750000000
    message_count: 337
    path: demo.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 337
  relative_file_paths:
  - demo.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 337
    topic_metadata:
      name: /skeletons
      offered_qos_profiles: ''
      serialization_format: cdr
      type: group_msgs/msg/SkeletonArray
      type_description_hash: 
        RIHS01_3648eb7f00034a599679603ca307a0906440dce3874722757e6d7a2f7272fd6c
  version: 8
