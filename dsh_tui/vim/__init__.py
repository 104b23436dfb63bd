"""Vim's normal and visual modes, on a text and an offset into it. Real vim judges it in a test."""
