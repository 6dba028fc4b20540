"""Naming what went wrong in making or reading a recording, from the recording alone."""
