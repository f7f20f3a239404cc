"""The retraining dialog, a tab to a file."""
