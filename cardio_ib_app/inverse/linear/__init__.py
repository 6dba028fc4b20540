"""The regularised linear inverses."""
