"""Cleaning, tokens, words and stems: all that is known of a text without a model."""
