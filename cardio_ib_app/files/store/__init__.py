"""The files that CardioIB saves for itself: cases, models and caches."""
