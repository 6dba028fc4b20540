"""The cohort that is open: its files, its rows and the job that makes them."""
