"""Recording what each of the agent's steps does to files, and taking it back."""
