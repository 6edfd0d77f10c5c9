"""Pure functions from a DataFrame of ratings to a DataFrame of results.

Ratings have the columns criterion, rater, dataset, item, system_a, system_b, points, weight and
source. For a pair, `points` says how much better side A is. A summary that is rated alone has its
system in system_a, an empty system_b and its grade as `points`. `coding.coded` prepares them.
"""
