"""All that knows Textual's private parts, or the quirks of terminals."""
