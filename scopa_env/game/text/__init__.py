"""A view as text for a language model, and its reply as a move."""
