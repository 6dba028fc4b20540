"""The sandbox of a patient's fitted heart: pace-mapping, and planning where to pace."""
