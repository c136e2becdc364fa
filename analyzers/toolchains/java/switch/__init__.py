"""Maven builds on the switch route."""
