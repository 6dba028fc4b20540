"""The sandbox of a simulated heart, whose reconstruction is held against its truth."""
