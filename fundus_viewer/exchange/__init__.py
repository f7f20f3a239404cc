"""Reports, masks and other formats that leave or enter a study."""
