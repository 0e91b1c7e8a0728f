# Every parameter of activity_node, at its default. Copy this file, change what you need, and pass
# it as `params_file:=`.
/**/activity_node:
  ros__parameters:
    # The path of an exported activity model. None ships, so this must be set.
    model: ""
    # auto, cpu or cuda. auto keeps small networks on the CPU.
    device: auto
    # false leaves configuring and activating to a lifecycle manager.
    autostart: true
    # Seconds by which a message may be overtaken and still count.
    lateness: 0.1
    # Seconds of silence, beyond one step and `lateness`, that end a step.
    stale_after: 0.5
