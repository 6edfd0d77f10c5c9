"""The multi-task BART, the papers' other systems, and their saved form.

In Mrini et al. 2021, the model is `multitask.py` and equations 2 and 3 are `sharing.py`.
Equation 1, the weighted sum of the two tasks' losses, is `medqu/training/objective.py`.
"""
