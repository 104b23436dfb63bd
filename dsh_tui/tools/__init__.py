"""The agent's extra tools, and the gate that decides each call."""
