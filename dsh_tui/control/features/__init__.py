"""What the commands do, a topic to a module. Each adds its actions to the registry."""
