"""Listing, reading, staging and reverting changes, and the comments on them."""
