"""Generated data in which who has what means something."""

import functools

import numpy as np

import swarmlf


@functools.cache
def communities(n_users=400, n_groups=4, group_size=30, stray=0.1):
    """Ratings. User u mostly has items of group u % n_groups, and likes the even ones."""
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(n_users), rng.integers(3, 16, n_users))
    strays = rng.random(len(users)) < stray
    groups = np.where(strays, rng.integers(0, n_groups, len(users)), users % n_groups)
    popularity = 1 / (np.arange(group_size) + 5)
    places = rng.choice(group_size, len(users), p=popularity / popularity.sum())
    pairs = rng.permutation(np.unique(np.c_[users, groups * group_size + places], axis=0))
    values = 4 - 2 * (pairs[:, 1] % 2) + rng.normal(0, 0.5, len(pairs))
    return swarmlf.Ratings(*pairs.T, values.clip(1, 5))


def as_events(ratings):
    return swarmlf.Ratings(ratings.users, ratings.items)
