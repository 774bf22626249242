"""The papers' cross-validation: equal random parts that take turns in each role."""

from typing import NamedTuple

import numpy as np

import swarmlf


class Fold(NamedTuple):
    name: str
    train: swarmlf.Ratings
    validation: swarmlf.Ratings
    test: swarmlf.Ratings


def rotating_folds(ratings, shares, count):
    """The first `count` folds. `shares` counts the parts for training, validation and testing."""
    parts = sum(shares)
    part_of_entry = np.random.default_rng(0).permutation(len(ratings)) % parts
    role_of_part = np.repeat(range(3), shares)
    for turn in range(count):
        roles = np.roll(role_of_part, turn)[part_of_entry]
        yield Fold(f"fold {turn + 1} of {parts}", *(ratings[roles == role] for role in range(3)))
