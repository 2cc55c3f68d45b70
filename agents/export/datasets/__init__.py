"""Games as data sets. A source plays them into logbooks, and a store writes the logbooks' rows."""
