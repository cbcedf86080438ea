"""Batches of jobs, and the tables that rank them."""
