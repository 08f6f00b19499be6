"""The experiments of both papers, and their tables."""
