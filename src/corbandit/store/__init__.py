"""The database that holds experiments: SQLite or PostgreSQL."""
