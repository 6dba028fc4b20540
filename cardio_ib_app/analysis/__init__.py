"""Results, their maps and their metrics."""
