"""The agent's tools for terminals."""
