"""The database, which holds all of the service's state, and a cache of what it stores."""
