"""Exported figures, reports and movies, drawn with matplotlib.

A page is a grid of maps between two lists of `blocks.Block`. `figure.surround` and
`report.surround` give those lists, and another kind of page needs only another such function.
"""
