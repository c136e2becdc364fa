"""Which modules depend on which, and whether they should."""
