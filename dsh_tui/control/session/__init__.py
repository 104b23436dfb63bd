"""The sessions that this process has open, with or without a window."""
