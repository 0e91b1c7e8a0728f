"""How a group accommodates or ignores a newcomer."""
