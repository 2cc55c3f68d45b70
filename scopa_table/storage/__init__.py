"""The database, and what goes in and out of it."""
