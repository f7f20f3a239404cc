"""Measurements of speed, accuracy and safety. Run each as `python -m benchmarks.NAME`."""
