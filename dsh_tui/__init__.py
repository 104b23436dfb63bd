"""A full-screen terminal front end for DeepSeek Harness. These modules are internal."""

__version__ = "0.1.0"
