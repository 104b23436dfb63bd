"""Long jobs, commands and patches on hosts, and the board of all that runs there."""
