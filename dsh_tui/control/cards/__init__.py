"""The cards that wait for a decision, above the composer."""
