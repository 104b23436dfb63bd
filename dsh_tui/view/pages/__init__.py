"""What can take the transcript's place: lists, and things to read."""
