"""How the samples of the default model's networks are varied. Each asks the network's spec what it has to learn."""
