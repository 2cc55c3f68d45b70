"""The results of an evaluation as JSON, tables of text, CSV and HTML."""
