"""The generalisation studies of Ghimire et al., on any anatomy."""
