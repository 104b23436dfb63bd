"""The instruction files that DSH gives the model: which, in what order, and how much of them."""
