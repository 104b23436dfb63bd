"""Pure functions from DSH's frames to a ViewDocument. No I/O and no clock."""
