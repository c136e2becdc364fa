"""Runs inside the project's own interpreter, from Python 3.9 on, with nothing but the standard library."""
