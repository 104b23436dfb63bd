"""A session's entries as rows, and the person's place in them."""
