"""Random beats with their ECGs, for training and testing."""
