"""A patient's anatomy, recording and results."""
