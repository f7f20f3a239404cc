"""From photos to analyses, a step to a file. `analyzer.py` has the steps in their order."""
