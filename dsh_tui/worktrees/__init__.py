"""Making git worktrees for agents, merging their work, and removing them. Everything here blocks."""
