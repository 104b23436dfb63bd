"""Terminal tabs on the screen."""
