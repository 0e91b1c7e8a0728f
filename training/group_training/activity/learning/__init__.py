"""From labelled matches to a trained activity model. Needs the `train` extra."""
