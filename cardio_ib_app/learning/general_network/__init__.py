"""Training the general network on generated bodies and on real people."""
