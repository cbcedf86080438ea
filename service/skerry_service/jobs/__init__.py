"""Jobs and their fronts."""
