"""What a window's chats share: terminal tabs, other machines, and the tools that the agent has for them."""
