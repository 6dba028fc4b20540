"""The heart's chambers, grid, coordinates, segments and regions."""
