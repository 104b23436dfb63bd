"""Staying connected to a DSH, and what holds for all of its sessions."""
