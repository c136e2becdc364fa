"""The fast route for pytest and unittest. `route` is the way in; the other end is in `../probe`."""
