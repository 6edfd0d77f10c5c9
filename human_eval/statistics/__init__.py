"""Pure functions from a DataFrame of ratings to a DataFrame of results.

Ratings have the columns criterion, rater, dataset, item, system_a, system_b, choice, source and
seconds. A graded summary has its system in system_a, an empty system_b and its grade as the choice.
"""
