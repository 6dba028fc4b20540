"""What is being compared, and the jobs that change it."""
