"""Taking over a person's set-up from Claude Code, Codex or opencode."""
