"""The papers' own figures: ROUGE-1, ROUGE-2 and ROUGE-L, or accuracy, for each row in order."""

Figures = tuple[float, ...]

# Mrini et al. 2021, §4.3.
BEST_LAMBDA = {"meqsum": 0.5, "icliniq": 0.7, "healthcaremagic": 0.8, "mediqa-rqe": 0.3}

# Mrini et al. 2021, Table 2.
ABLATIONS: dict[str, list[Figures]] = {
    "meqsum": [
        (51.3, 32.3, 47.5), (52.0, 34.0, 47.9), (53.2, 35.6, 48.9), (50.8, 31.7, 45.4),
        (54.5, 37.9, 50.2),
    ],
    "healthcaremagic": [
        (45.1, 22.9, 40.3), (44.3, 23.3, 41.5), (44.8, 22.8, 40.9), (46.0, 25.1, 43.4),
        (46.9, 24.8, 43.2),
    ],
    "icliniq": [
        (59.4, 46.0, 54.5), (60.1, 47.0, 56.3), (60.7, 48.3, 57.8), (61.8, 47.5, 56.9),
        (62.3, 48.7, 58.5),
    ],
    "mediqa-rqe": [(81.1,), (77.5,), (79.4,), (81.8,), (82.1,)],
}  # fmt: skip

# Mrini et al. 2021, Table 3.
SUMMARIZATION: dict[str, list[Figures]] = {
    "meqsum": [(45.7, 26.8, 40.8), (46.5, 27.7, 42.3), (47.2, 28.1, 42.0), (49.2, 29.5, 44.8)],
    "healthcaremagic": [
        (44.5, 22.3, 39.7), (42.2, 20.6, 38.1), (44.7, 23.5, 41.9), (45.9, 24.3, 42.9),
    ],
    "icliniq": [(48.7, 28.0, 43.5), (49.6, 29.3, 43.8), (51.4, 32.3, 46.5), (54.2, 36.9, 49.1)],
}  # fmt: skip

# Mrini et al. 2021, Table 5.
RQE: dict[str, list[Figures]] = {"mediqa-rqe": [(52.1,), (54.1,), (63.6,), (64.3,)]}
# Measured by this project, with the probability of entailment cut at a threshold chosen on dev.
UNTRAINED_RQE = "With no training, bart-large-mnli scores 73.9 on this test set."

# Ben Abacha and Demner-Fushman 2019, Table 2: three systems on three training sets each.
POINTER_GENERATOR: dict[str, list[Figures]] = {
    "meqsum": [
        (24.80, 13.84, 24.27), (28.97, 18.34, 28.74), (27.62, 15.70, 27.11),
        (35.80, 20.19, 34.79), (42.77, 25.00, 40.97), (44.16, 27.64, 42.78),
        (39.57, 23.05, 38.45), (40.00, 24.13, 38.56), (41.76, 24.80, 40.50),
    ],
}  # fmt: skip
