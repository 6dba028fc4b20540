"""Readers of ECG files, with one module for each format."""
