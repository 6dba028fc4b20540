"""The eikonal engine, which gives activation times and sharp action potentials."""
