"""Live CRAP scores, duplicate code and surviving mutants."""
