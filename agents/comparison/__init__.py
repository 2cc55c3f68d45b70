"""Training runs side by side: their groups, their figures over seeds, tables and curves."""
