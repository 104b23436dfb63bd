"""The background host: one DSH for a home that outlives every window, and the ways to reach a DSH."""
