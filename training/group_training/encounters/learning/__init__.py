"""From examples to a trained skeleton model. Needs the `train` extra."""
