"""Everything that is drawn. The only package that imports Textual and Rich."""
