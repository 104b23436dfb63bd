"""The person's rules on which calls are allowed, asked about or denied."""
