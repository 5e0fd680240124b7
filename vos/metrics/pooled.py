"""Measures that pool a video's pixels: FBMS's F-score, and average precision."""

import numpy as np


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def best_pairs(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the one-to-one matching with the highest total."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and commands check their input first

    return linear_sum_assignment(scores, maximize=True)


def matched_precision_recall(overlaps: np.ndarray) -> tuple[float, float]:
    """Ochs et al. (2014), from the overlap of each true region (rows) with each predicted cluster (columns).

    Regions are matched one to one by F. The background counts as a region; an unmatched region has precision 1 and
    recall 0.
    """
    overlaps = overlaps[overlaps.sum(axis=1) > 0][:, overlaps.sum(axis=0) > 0]
    precision, recall = overlaps / overlaps.sum(axis=0), overlaps / overlaps.sum(axis=1, keepdims=True)
    pairs = best_pairs(2 * precision * recall / np.maximum(precision + recall, 1e-12))
    unmatched = len(overlaps) - len(pairs[0])
    return float((precision[pairs].sum() + unmatched) / len(overlaps)), float(recall[pairs].sum() / len(overlaps))


def average_precision(on_object: np.ndarray, off_object: np.ndarray) -> float:
    """From the histograms of the scores of the object's pixels and of the others."""
    hits, misses = np.cumsum(on_object[::-1]), np.cumsum(off_object[::-1])
    return float((on_object[::-1] * hits / np.maximum(hits + misses, 1)).sum() / max(hits[-1], 1))
