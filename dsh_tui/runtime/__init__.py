"""The DSH process, the connection to it and its typed API."""
