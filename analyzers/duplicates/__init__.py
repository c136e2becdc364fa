"""Functions with the same structure."""
