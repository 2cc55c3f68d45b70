"""The computer's players and its advice."""
