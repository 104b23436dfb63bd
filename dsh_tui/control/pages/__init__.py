"""Pages: the contract, the stack, and the kinds that several features use."""
