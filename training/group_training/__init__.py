"""The offline workspace: simulation, training, evaluation and the `group-behavior` command."""
