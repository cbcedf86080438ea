"""A predictor in the table's own names, units and levels: as text, and as SQL."""
