"""The MCP servers that dsh-tui starts: the person's own, and those of a project that they have accepted."""
