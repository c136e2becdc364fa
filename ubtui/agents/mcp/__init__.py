"""`ubtui mcp`: the gates as tools that an agent calls."""
