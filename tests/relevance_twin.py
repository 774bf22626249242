"""The ranking model as dense NumPy, from the equations of docs/lists.md."""

import numpy as np


def pattern_of(ratings, model):
    """The 0/1 matrix, in the order of the model's ids."""
    rows = {user: row for row, user in enumerate(model.user_ids_)}
    columns = {item: column for column, item in enumerate(model.item_ids_)}
    pattern = np.zeros((len(rows), len(columns)))
    pattern[[rows[user] for user in ratings.users], [columns[item] for item in ratings.items]] = 1
    return pattern


def relevance(pattern, rank=63, reg=1, link_weight=5, novelty=0.1):
    """Every user's score for every item, and the matrix of each item's share in them."""
    lengths, counts = pattern.sum(axis=1), pattern.sum(axis=0)
    weights = lengths.sum() / np.sqrt(lengths).sum() / np.sqrt(lengths)
    gram = pattern.T @ (weights[:, None] * pattern)
    diagonal = gram.diagonal().copy()
    np.fill_diagonal(gram, 0)
    scales = 1 / np.sqrt(diagonal + 100)

    values, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
    values, vectors = values[::-1][:rank].clip(0), vectors[:, ::-1][:, :rank]
    filtered = vectors * values / (values + reg) @ vectors.T
    broad = filtered * np.outer(scales, 1 / scales) / (1 - filtered.diagonal())

    explained = vectors * values @ vectors.T / np.outer(scales, scales)
    excess = (gram - explained).clip(0, gram)
    links = link_weight * (excess / (diagonal[:, None] + 20)) ** 2
    places = np.argsort(np.argsort(-gram / np.sqrt(diagonal + 20), axis=1), axis=1)
    links[(places >= 16) | (links < 3e-3)] = 0

    usual = counts @ counts / counts.sum()
    mainstream = np.minimum((gram @ counts / usual + 1) / (gram.sum(axis=1) + 1), 1)
    fading = 0.5 / (lengths + lengths.mean() / 30)
    prior = np.outer(fading * (pattern @ mainstream) / lengths, counts / (len(pattern) + 100))

    lifts = (counts.max() / counts) ** novelty
    shares = (broad + links) * lifts
    return pattern @ shares + prior * lifts, shares
