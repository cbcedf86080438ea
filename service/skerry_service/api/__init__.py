"""What every route shares: access, request bodies, errors and dependencies."""
