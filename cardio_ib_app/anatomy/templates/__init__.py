"""The built-in hearts and torsos."""
