"""The page that shows one result of the open case."""
