"""What a robot does with a verdict. Nothing here imports ROS."""
