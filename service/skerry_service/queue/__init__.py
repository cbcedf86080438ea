"""The queue in the database: statuses, leases, whose turn it is, and which runners are alive."""
