"""The tables, charts and report page of a study."""
