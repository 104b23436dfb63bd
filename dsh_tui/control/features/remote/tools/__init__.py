"""The agent's tools for hosts, their files and tunnels."""
