"""What one chat does with its session: opening it, changing it, and asking the person about it."""
