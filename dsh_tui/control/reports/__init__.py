"""Pages of facts: the keys, the session's state, plugins and the doctor's findings."""
