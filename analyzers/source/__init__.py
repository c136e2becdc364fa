"""Finding source files and reading each one, once, into the facts that every engine uses."""
