"""Changing what a picture shows, but not where: the targets of a sample stay as they are."""
