"""Drawing the state: the dashboard, its widgets, and what goes in them."""
