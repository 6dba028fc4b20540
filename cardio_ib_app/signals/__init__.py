"""Recordings, leads and beats."""
