"""Scores of a clustering against true labels."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment


def clustering_accuracy(true: ArrayLike, predicted: ArrayLike) -> float:
    """The fraction of points labelled rightly under the best one-to-one matching of labels.

    A predicted label of -1 means "in no cluster", and is right only where the true label is -1.
    """
    true, predicted = np.asarray(true), np.asarray(predicted)
    if true.ndim != 1 or true.shape != predicted.shape or not true.size:
        raise ValueError(
            f"Need two lists of labels of one length, not shapes {true.shape} and "
            f"{predicted.shape}."
        )
    classes, rows = np.unique(true, return_inverse=True)
    clusters, columns = np.unique(predicted, return_inverse=True)
    counts = np.zeros((len(classes), len(clusters)))
    np.add.at(counts, (rows, columns), 1)
    counts[np.outer(classes != -1, clusters == -1)] = 0
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / true.size)
