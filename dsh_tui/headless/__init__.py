"""Turns without an interface: setting one up, waiting for it, and saying what came of it."""
