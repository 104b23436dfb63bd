"""Who has the keys, and what they do in the composer, its menu, pages and cards."""
