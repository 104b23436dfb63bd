"""Markdown that can be streamed: what is finished is never parsed or drawn again."""
