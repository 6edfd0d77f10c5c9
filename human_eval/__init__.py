"""Blinded human evaluation: study design, rating, statistics and reports. It loads no model."""
