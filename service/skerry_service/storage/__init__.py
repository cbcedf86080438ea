"""The database: the only queue and the only truth."""
