"""Helpers that build the tests' inputs."""
