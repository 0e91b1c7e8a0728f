"""The networks, written once in torch. Inference on a CPU does not import this package."""
