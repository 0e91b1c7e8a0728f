"""What an activity model declares: the sizes of its network, and how events become features."""
