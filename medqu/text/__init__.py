"""Text processing that needs no model: cleaning, tokenization and stemming."""
