"""Learning from a few final gradings how a study's graders draw, without a network. docs/style.md has the method."""
