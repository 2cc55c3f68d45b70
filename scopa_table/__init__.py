"""The browser table. Its public surface is the command scopa-table."""
