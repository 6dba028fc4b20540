"""Widgets that any page or dialog may use."""
