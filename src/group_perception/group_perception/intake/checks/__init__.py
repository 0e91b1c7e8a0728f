"""What the people in view show of the set-up, where neither settings nor TF say."""
