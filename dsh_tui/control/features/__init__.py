"""One folder for each feature. Each has a `register`, and none imports another."""
