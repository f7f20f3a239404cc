"""Measurements of speed, accuracy and safety. Run each as `python -m benchmarks.NAME`."""

from fundus_viewer.process_setup import set_up_process

set_up_process()  # as the command does, and before NumPy loads
