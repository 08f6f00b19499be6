"""Writes a camera's file from its own pictures: the lens, and a mount that is fitted to people."""
