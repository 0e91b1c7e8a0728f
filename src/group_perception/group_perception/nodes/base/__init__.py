"""What both nodes share: the lifecycle, parameters, subscriptions and diagnostics."""
