"""Exported figures, reports and movies, drawn with matplotlib."""
