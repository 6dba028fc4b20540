"""What a user asks for. The window and the commands both call these."""
