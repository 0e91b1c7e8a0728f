# What Nav2 needs for joining groups. Merge these keys into your Nav2 parameter file.
local_costmap:
  local_costmap:
    ros__parameters:
      # The same as recognition_node's robot_radius, or give a footprint that fits in that circle.
      robot_radius: 0.3
      # Filters run after the layers, so the mask needs an inflation of its own.
      filters: ["keepout_filter", "keepout_inflation"]
      keepout_filter:
        plugin: "nav2_costmap_2d::KeepoutFilter"
        filter_info_topic: /keepout_filter_info
      # It inflates walls too, so give it the values of your inflation_layer.
      keepout_inflation:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.7
        cost_scaling_factor: 3.0

global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: 0.3
      filters: ["keepout_filter", "keepout_inflation"]
      keepout_filter:
        plugin: "nav2_costmap_2d::KeepoutFilter"
        filter_info_topic: /keepout_filter_info
      keepout_inflation:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.7
        cost_scaling_factor: 3.0

controller_server:
  ros__parameters:
    # With the stock 0.25 m the robot stops short of a group, and MPPI may never reach 0.1 m.
    general_goal_checker:
      xy_goal_tolerance: 0.15
    # Only for DWB. It stops to turn at this distance, so with a larger one it never arrives.
    # Put RotationShimController in front of DWB, which may dither when its path lies behind it.
    FollowPath:
      xy_goal_tolerance: 0.15
