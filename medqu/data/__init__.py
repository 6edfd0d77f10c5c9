"""Corpora, augmentation and the overlap guard."""
