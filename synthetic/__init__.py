"""Made-up scenes, messages and files, for tests and benchmarks alike. Never installed."""
