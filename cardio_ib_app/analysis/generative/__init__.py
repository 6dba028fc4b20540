"""The shuffle distance, and the specificity and generalisation that rest on it."""
