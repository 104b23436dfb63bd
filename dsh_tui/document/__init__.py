"""What the screen shows, as immutable values. The one contract between the layers."""
