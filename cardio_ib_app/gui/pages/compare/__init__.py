"""The page on which methods, beats and the truth are compared."""
