"""Claims jobs and comparisons from the queue, and runs them."""
