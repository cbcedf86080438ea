"""A server's settings, and the errors that enforce its size limits."""
