"""The readers and writers of files, and the cache."""
