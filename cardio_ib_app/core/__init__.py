"""The error type, progress, threads and the choice of device."""
