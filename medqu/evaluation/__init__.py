"""Metrics, their intervals and signatures."""
