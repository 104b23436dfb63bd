"""Styled text as rows of cells, drawn only where it can be seen."""
