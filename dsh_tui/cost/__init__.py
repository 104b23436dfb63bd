"""Counting every call to a model, and estimating what it costs."""
