"""The switch route: all mutants in one build, of which a probe turns on one at run time."""
