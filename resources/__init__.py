"""Template parameters, trained models and the opening example."""
