"""Readers of what is known about a real heart."""
