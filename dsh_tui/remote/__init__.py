"""SSH connections, and what runs over them. Importing asyncssh is slow, so only `pool` sets that off."""
