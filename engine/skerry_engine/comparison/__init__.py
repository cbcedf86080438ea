"""Ranks the fronts of several families, and says how sure the ranking is."""
