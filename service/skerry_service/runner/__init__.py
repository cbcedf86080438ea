"""Takes work from the database under a lease and does it."""
