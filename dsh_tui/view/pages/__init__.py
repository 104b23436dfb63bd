"""The contract of a page's view, and the views of the pages that any feature can open."""
