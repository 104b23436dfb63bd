"""One window, put together: its chats, its start and its end."""
