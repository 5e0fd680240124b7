"""Exemplar discovery: SPS eq. 1-2."""

import numpy as np
import torch

ALPHA = 0.99
BANDWIDTH = 0.4


def representation(classes: np.ndarray, gists: np.ndarray) -> np.ndarray:
    """The paper's c(.), as unit vectors: ImageNet probabilities [N, 1000] joined with pooled features [N, C].

    Probabilities enter by their square roots, or all vague ones would look alike. The features stand in for the
    classes that ImageNet lacks, such as people.
    """
    return np.hstack([np.sqrt(classes), gists]) / np.sqrt(2)


def manifold_rank(vectors: np.ndarray, photos: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """How typical each proposal is, from unit `vectors` [N, D] and each one's photo number [N].

    As printed, rows of S sum to one and the uniform start never moves, so votes flow along the transpose instead.
    A photo cannot vote for itself, and `prior` weights the start and the steps by each proposal's salience.
    """
    points, photo = torch.from_numpy(vectors).float(), torch.from_numpy(photos)
    affinity = (points @ points.T).sub_(1).mul_(2 / BANDWIDTH).exp_()
    if len(photo.unique()) > 1:
        affinity.masked_fill_(photo[:, None] == photo, 0)
    start = torch.from_numpy(prior / prior.sum()).float()
    affinity *= start
    affinity /= affinity.sum(1, keepdim=True)
    scores = start
    for _ in range(500):
        scores, before = ALPHA * scores @ affinity + (1 - ALPHA) * start, scores
        if (scores - before).abs().sum() < 1e-6:
            break
    return scores.numpy()
