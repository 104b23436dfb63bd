"""The screen of instruction files."""
