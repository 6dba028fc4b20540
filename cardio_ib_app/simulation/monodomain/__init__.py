"""The Aliev-Panfilov monodomain engine, on the CPU or a GPU."""
