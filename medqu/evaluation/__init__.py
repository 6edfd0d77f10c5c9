"""Metrics, their intervals, paired tests and signatures.

`scorer.py` scores each row, for every command. `evaluate.py` is `medqu evaluate`, which runs a
model, and `systems.py` is `medqu score`, which takes the outputs of any systems.
"""
