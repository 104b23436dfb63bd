"""What the tests and the development scripts share."""
