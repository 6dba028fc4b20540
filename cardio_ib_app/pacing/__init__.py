"""Pacing a patient's fitted heart: one beat at a time, or in a search for the best site."""
