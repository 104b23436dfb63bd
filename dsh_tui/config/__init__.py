"""Settings, paths, themes, keymaps and message catalogs."""
