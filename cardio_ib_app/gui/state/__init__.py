"""What the window shows and can be asked to do. Nothing here imports Qt."""
