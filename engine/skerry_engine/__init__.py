"""The search and its mathematics, with no HTTP and no SQL."""
