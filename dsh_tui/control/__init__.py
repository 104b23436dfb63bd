"""The open session, decisions, actions, commands and key resolution."""
