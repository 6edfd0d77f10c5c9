"""One reader for each corpus, and the model-written sets."""
