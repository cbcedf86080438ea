"""A predictor as one SQL expression that SQLite, PostgreSQL and DuckDB all read alike."""
