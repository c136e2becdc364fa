"""Rust on the switch route."""
