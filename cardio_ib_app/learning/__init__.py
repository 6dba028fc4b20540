"""Learning priors, calibrations and weights from real recordings."""
