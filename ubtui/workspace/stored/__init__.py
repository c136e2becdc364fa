"""What is kept on disk: the cache, and what belongs to the user."""
