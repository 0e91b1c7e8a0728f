# Every parameter of recognition_node, at its default. Copy this file, change what you need, and
# pass it as `params_file:=`. All can be changed while the node runs. [""] is an empty list.
/**/recognition_node:
  ros__parameters:
    # ag-gcn, agnet or ag-transformer (trained on simulated approaches), geometric (a rule), or the
    # path of a model file.
    model: ag-gcn
    # auto, cpu or cuda. auto keeps small networks on the CPU.
    device: auto
    # false leaves configuring and activating to a lifecycle manager.
    autostart: true

    # --- Input (docs/sensors.md) ---
    # What publishes the people.
    source: skeletons
    # Empty for the source's usual topic. Several topics are synchronised.
    topics: [""]
    # A TF frame that stands still. Empty takes the odom, map or world above the input's frame.
    fixed_frame: ""
    # Of the input's positions: m, cm, mm, or km for a scene 1000 times too small.
    units: m
    # auto, z, y or optical. auto is z, or optical in a camera's optical frame.
    up_axis: auto
    # YAML files with further skeleton layouts.
    layouts: [""]
    # The mocap rigid bodies that are people, such as ["1=ann", "2=bo"]. Empty for all.
    rigid_bodies: [""]

    # --- The robot as newcomer: set its TF frame or its odometry topic ---
    robot_frame: ""
    robot_odometry: ""
    robot_id: robot
    # The CameraInfo topic of its camera, to tell an empty place from one out of view. Optional.
    camera_info: ""

    # --- Roles; the `roles` topic sets these too ---
    # The one group to watch. Empty detects groups.
    members: [""]
    # The only newcomers. Empty for anyone.
    newcomers: [""]

    # --- Verdicts ---
    # Fewest people who make a group; 1 lets the robot ask a person alone.
    min_members: 2
    # Metres from a group's ring within which an encounter starts.
    encounter_range: 4.0
    # Seconds without a person, or any input, that end a verdict.
    stale_after: 0.5
    # Time constant of the probability, in seconds.
    smoothing: 0.1
    # A verdict needs this probability, and is held until it falls by `hysteresis`.
    confidence: 0.75
    hysteresis: 0.25
    # Seconds before IGNORE may be said of a group that is still more than 1.5 m away.
    patience: 3.0

    # --- Approach pose ---
    # Metres kept clear of people.
    robot_radius: 0.3
    # Metres from the ring at which to wait while ignored.
    waiting_distance: 1.2

    # --- Nav2 (docs/planners.md) ---
    # Publish a keepout mask that covers people and groups, and opens where the robot is welcome.
    keepout: false
    # The OccupancyGrid topic whose origin, size and resolution the mask takes. Empty for none.
    keepout_map: map
