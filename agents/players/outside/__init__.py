"""Players from outside this package: Python classes and programs."""
