"""Judging methods on a cohort of 12-lead ECGs, against their cardiologists' readings."""
