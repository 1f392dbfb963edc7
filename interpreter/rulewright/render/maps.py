"""Where the places of a map lie, when only their links are known."""

from collections.abc import Collection, Mapping
from math import cos, pi, sin

Position = tuple[float, float]

_STARTS = 6
_ROUNDS = 120


def lay_out(count: int, lengths: Mapping[tuple[int, int], float]) -> list[Position]:
    """A position for each place, counted from 1, with y upwards. The same links always give the same map."""
    if ring := _ring(count, lengths):
        turn = {place: 2 * pi * at / count for at, place in enumerate(ring)}
        return [(1.15 * sin(turn[place]), cos(turn[place])) for place in range(1, count + 1)]
    return _by_stress(count, lengths) if count > 2 else [(at, 0) for at in range(count)]


def _ring(count: int, links: Collection[tuple[int, int]]) -> list[int] | None:
    """The places in their order, if the links make one circle through them all."""
    beside: dict[int, set[int]] = {place: set() for place in range(1, count + 1)}
    for a, b in links:
        beside[a].add(b)
        beside[b].add(a)
    if any(len(each) != 2 for each in beside.values()):
        return None
    ring = [1]
    while onward := beside[ring[-1]].difference(ring):
        ring.append(min(onward))
    return ring if len(ring) == count else None


def _by_stress(count: int, lengths: Mapping[tuple[int, int], float]) -> list[Position]:
    """Stress majorization: distances on the map come as near as they can to those along the links."""
    import numpy as np

    distance = np.full((count, count), np.inf)
    for (a, b), length in lengths.items():
        distance[a - 1, b - 1] = distance[b - 1, a - 1] = length
    np.fill_diagonal(distance, 0)
    for via in range(count):
        distance = np.minimum(distance, distance[:, via, None] + distance[via])
    distance[np.isinf(distance)] = max(1, distance[np.isfinite(distance)].max())
    weight = (distance + np.eye(count)) ** -2 * (1 - np.eye(count))
    solve = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight)
    results = []
    for seed in range(_STARTS):
        points = np.random.default_rng(seed).normal(size=(count, 2))
        for _ in range(_ROUNDS):
            apart = np.linalg.norm(points[:, None] - points, axis=2)
            pull = weight * distance / np.maximum(apart, 1e-9)
            points = solve @ (np.diag(pull.sum(axis=1)) - pull) @ points
        results.append((round(float((weight * (apart - distance) ** 2).sum()), 3), seed, points))
    points = min(results)[2]
    # The map lies along its longer axis, with the first place to the north-west.
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T
    points *= np.where(points[0] * (-1, 1) < 0, -1, 1)
    return [(float(x), float(y)) for x, y in points]
