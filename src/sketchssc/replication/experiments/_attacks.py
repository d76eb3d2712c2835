"""Corruptions chosen to break subspace detection. None is claimed to be the worst possible."""

from typing import NamedTuple

import numpy as np


class Victim(NamedTuple):
    """Row numbers: the most isolated point, and its nearest in its own and in another subspace."""

    point: int
    neighbour: int
    stranger: int


def choose_victim(clean: np.ndarray, labels: np.ndarray) -> Victim:
    """The point whose largest |inner product| within its subspace is least."""
    closeness = np.abs(clean @ clean.T)
    np.fill_diagonal(closeness, -1)
    same = labels[:, None] == labels
    within, across = np.where(same, closeness, -1), np.where(same, -1, closeness)
    point = within.max(axis=1).argmin()
    return Victim(int(point), int(within[point].argmax()), int(across[point].argmax()))


def pulling_noise(clean: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Noise of norm at most 1 that invites a false link.

    The victim and the stranger move towards each other. The victim's neighbours move away from
    the stranger, so each one that the lasso uses adds more of the stranger to the residual.
    """
    victim = choose_victim(clean, labels)
    point, stranger = clean[victim.point], clean[victim.stranger]
    signs = np.copysign(1, clean @ point)
    towards = signs[victim.stranger] * stranger
    noise = -np.outer(signs * (labels == labels[victim.point]), towards)
    noise[victim.point] = towards
    noise[victim.stranger] = signs[victim.stranger] * point
    return noise


def starving_noise(clean: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Noise of norm 1 that invites an empty row: it weakens all the victim's inner products."""
    point = clean[choose_victim(clean, labels).point]
    return -np.outer(np.copysign(1, clean @ point), point)


def aimed_losses(rows: np.ndarray, count: int) -> np.ndarray:
    """The `count` coordinates that the victim should lose, and those for the stranger.

    `rows` are the three clean points of a `Victim`. The victim loses the entries that most favour
    its own subspace over the stranger, and the stranger those that most oppose what is left.
    """
    point, neighbour, stranger = rows * np.copysign(1, rows @ rows[0])[:, None]
    favour = point * ((point @ neighbour) * point - stranger)
    first = np.argpartition(-favour, count - 1)[:count]
    point[first] = 0
    return np.stack([first, np.argpartition(point * stranger, count - 1)[:count]])
