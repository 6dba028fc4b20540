"""The values, colours and words of each map, apart from how it is drawn."""
