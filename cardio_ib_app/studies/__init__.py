"""Studies of how the methods generalise, on any anatomy."""
