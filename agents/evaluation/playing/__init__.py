"""Playing a tournament: its entrants, its pairings, and the journal that stores their games."""
