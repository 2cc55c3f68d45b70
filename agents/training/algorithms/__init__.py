"""One file for each way to learn. `interface` says what the run asks of it."""
