"""The page for training networks and running studies."""
