"""Everything that runs tests. `testing` is the way in."""
