"""The game as Python objects: cards, rules, positions, views and records."""
