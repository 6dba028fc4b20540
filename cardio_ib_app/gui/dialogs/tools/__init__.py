"""The forms and tables for what the commands can do beyond one open case."""
