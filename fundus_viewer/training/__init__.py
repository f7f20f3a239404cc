"""Recipes, the trainer, evaluation and the retraining gate."""
