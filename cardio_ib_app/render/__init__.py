"""Scenes, figures and movies, without Qt."""
