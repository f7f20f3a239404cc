"""What the program says about itself."""

VERSION = "0.3.0"
RESEARCH_USE = "For research use only, not a medical device. It makes no diagnosis."
