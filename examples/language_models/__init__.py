"""Rating and training language models. See docs/guides/environments/language_models.md."""
