"""What a seat knows, and the vectors that networks read. Versions live side by side."""
