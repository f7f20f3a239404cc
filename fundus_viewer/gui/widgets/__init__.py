"""Building blocks that know nothing of studies."""
