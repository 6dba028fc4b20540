"""The Cohort page: a folder of ECGs as a table."""
