"""One project's settings, stored state and results, shared by every front end."""
