"""The agent's tools for commands, patches and jobs on hosts."""
