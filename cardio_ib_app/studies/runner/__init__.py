"""Planning a study, and running its trials so that it can be resumed."""
