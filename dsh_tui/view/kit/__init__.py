"""Rows, spans, viewports, lists and widgets. It knows nothing of agents."""
