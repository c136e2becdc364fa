"""Coverage reports: reading them, matching their paths and scoring a function's body."""
