"""Where the places of a map lie, when only their links are known."""

from collections.abc import Collection, Mapping

Position = tuple[float, float]

_STARTS = 6
_ROUNDS = 120


def lay_out(count: int, lengths: Mapping[tuple[int, int], float]) -> list[Position]:
    """A position for each place, counted from 1, with y upwards. The same links always give the same map."""
    if count > 3 and (ring := _ring(count, lengths)):
        round_ = dict(zip(ring, _perimeter(count), strict=False))
        return [round_[place] for place in range(1, count + 1)]
    return _by_stress(count, lengths) if count > 2 else [(at, 0) for at in range(count)]


def _perimeter(count: int) -> list[Position]:
    """At least so many places round a rectangle, clockwise from its top left, as on a track."""
    half = (count + 1) // 2
    wide, high = half // 2, half - half // 2
    steps = [(1, 0)] * wide + [(0, -1)] * high + [(-1, 0)] * wide + [(0, 1)] * high
    return [(sum(x for x, _ in steps[:at]), 0.76 * sum(y for _, y in steps[:at])) for at in range(len(steps))]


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
    # networkx's Kamada-Kawai layout is as good, but with SciPy's optimiser it takes 0.46 s to import; this takes 0.03.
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
