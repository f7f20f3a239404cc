"""What the window and the command share. Torch loads only when a job computes."""
