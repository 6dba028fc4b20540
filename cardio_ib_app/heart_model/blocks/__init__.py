"""The blocks of parameters. Each states its prior, its effect and that effect's derivative."""
