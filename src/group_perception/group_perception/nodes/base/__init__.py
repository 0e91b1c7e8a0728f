"""What both nodes share: the lifecycle, parameters, the input queue and diagnostics."""
