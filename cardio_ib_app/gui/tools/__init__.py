"""What the commands can do beyond one open case. Each entry point takes `(window, session,
runner, prompts)`."""
