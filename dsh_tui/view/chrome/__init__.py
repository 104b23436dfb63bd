"""What surrounds a transcript: the card, menus, panels, the status line and the footer."""
