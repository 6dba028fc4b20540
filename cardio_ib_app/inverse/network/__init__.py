"""The information-bottleneck networks and their training."""
