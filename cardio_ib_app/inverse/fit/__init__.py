"""Fitting a simulated beat to the ECG: its origins, velocities, scar, recovery and geometry."""
