"""How features are drawn. Each folder has the name of one in `control/features`."""
