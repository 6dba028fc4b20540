"""The Aliev-Panfilov simulator."""
