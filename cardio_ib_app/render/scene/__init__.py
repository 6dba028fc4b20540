"""The 3-D scenes of the heart and the torso, drawn with VTK."""
