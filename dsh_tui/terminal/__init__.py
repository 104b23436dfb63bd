"""Terminals that the person and the agent share: the emulator, and the programs behind it."""
