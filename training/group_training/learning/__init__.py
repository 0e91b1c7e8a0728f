"""From labelled recordings to an exported model. Needs the `train` extra."""
