"""Exported figures, reports and movies, drawn with matplotlib.

A page is a grid of maps within a `blocks.Surround`. The functions named `surround` give those of a
figure and of the reports, and another kind of page needs only another such function.
"""
