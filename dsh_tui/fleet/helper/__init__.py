"""What runs on a host: Python 3.8 and its standard library, sent over the connection and never installed."""
