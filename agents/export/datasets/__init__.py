"""Games as data sets: a source plays them into logbooks, and a store writes the rows."""
