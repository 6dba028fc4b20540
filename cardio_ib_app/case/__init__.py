"""A patient's anatomy, recordings, beats and results."""
