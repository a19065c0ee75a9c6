"""Count the paths between two vertices that share no edge, in a graph that changes with time.

By Menger's theorem, that is the fewest edges whose loss would part them. The paths are found one by
one, as by Ford and Fulkerson, with a search from both ends, so that little of the graph is read.

Edge `e` has the two ends `2e` and `2e + 1`, so `end ^ 1` is the end across from `end`.
"""

from typing import NamedTuple

import numpy as np

from hodgerank.numerics.jit.decorator import compiled


class _Graph(NamedTuple):
    vertex: np.ndarray  # at each end
    ends: np.ndarray  # listed by vertex, and then in order
    first: np.ndarray  # in the present window, vertex `v` has `ends[first[v]:stop[v]]`
    stop: np.ndarray
    flow: np.ndarray  # of each end: 1 if a path leaves its vertex by it, and -1 if one arrives


class _Search(NamedTuple):
    """Each array has a row for the search from the source, and one for that from the target."""

    seen_by: np.ndarray  # for each vertex, the number of the last search that reached it
    came_by: np.ndarray  # and the end by which that search left the vertex before
    queue: np.ndarray


def count_paths(
    edges: np.ndarray, pairs: np.ndarray, windows: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Count the paths between each pair of vertices, in that pair's window of the edges.

    Args:
        edges: The two vertices of each edge, of shape (edges, 2).
        pairs: Two different vertices, of shape (pairs, 2).
        windows: For each pair, its first edge and the one after its last. Neither may decrease.
        most: Counting stops here.

    Returns:
        The number of paths of each pair, and the number of edges at each of its two vertices.

    >>> square = np.array([[0, 1], [1, 2], [2, 3], [3, 0]])
    >>> count_paths(square, np.array([[0, 2]] * 3), np.array([[0, 1], [0, 2], [0, 4]]), 9)[0]
    array([0, 1, 2])
    """
    vertex = edges.ravel().astype(np.int64)
    vertices = max(vertex.max(initial=0), pairs.max(initial=0)) + 1
    degree = np.bincount(vertex, minlength=vertices)
    first = np.cumsum(degree) - degree
    ends = np.argsort(vertex, kind="stable")
    graph = _Graph(vertex, ends, first, first.copy(), np.zeros(len(vertex), np.int8))
    search = _Search(*np.zeros((3, 2, vertices), np.int64))
    pairs = np.ascontiguousarray(pairs, np.int64)
    return _count(graph, search, pairs, np.ascontiguousarray(2 * windows, np.int64), most)


@compiled
def _count(
    graph: _Graph, search: _Search, pairs: np.ndarray, windows: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    paths = np.zeros(len(pairs), np.int64)
    degrees = np.zeros((len(pairs), 2), np.int64)
    used = np.empty(most * len(graph.first), np.int64)
    first_end = 0
    stop_end = 0
    searches = 0
    for number, pair in enumerate(pairs):
        for end in range(first_end, windows[number, 0]):
            graph.first[graph.vertex[end]] += 1
        for end in range(stop_end, windows[number, 1]):
            graph.stop[graph.vertex[end]] += 1
        first_end, stop_end = windows[number]
        for side in range(2):
            degrees[number, side] = graph.stop[pair[side]] - graph.first[pair[side]]

        count = 0
        while paths[number] < min(most, degrees[number, 0], degrees[number, 1]):
            searches += 1
            meeting = _meet(graph, search, pair, searches)
            if meeting < 0:
                break
            count = _add_path(graph, search, pair, meeting, used, count)
            paths[number] += 1
        for end in used[:count]:
            graph.flow[end] = 0
            graph.flow[end ^ 1] = 0
    return paths, degrees


@compiled
def _meet(graph: _Graph, search: _Search, pair: np.ndarray, number: int) -> int:
    """Search from both of a pair along edges with room. Return where they meet, or -1."""
    vertex, ends, first, stop, flow = graph
    seen_by, came_by, queue = search
    read = np.zeros(2, np.int64)
    written = np.ones(2, np.int64)
    for side in range(2):
        queue[side, 0] = pair[side]
        seen_by[side, pair[side]] = number

    while read[0] < written[0] and read[1] < written[1]:
        side = 0 if written[0] <= written[1] else 1
        full = 1 - 2 * side  # the search from the target goes against the flow
        here = queue[side, read[side]]
        read[side] += 1
        for at in range(first[here], stop[here]):
            end = ends[at]
            there = vertex[end ^ 1]
            if seen_by[side, there] == number or flow[end] == full:
                continue
            seen_by[side, there] = number
            came_by[side, there] = end
            if seen_by[1 - side, there] == number:
                return there
            queue[side, written[side]] = there
            written[side] += 1
    return -1


@compiled
def _add_path(
    graph: _Graph, search: _Search, pair: np.ndarray, meeting: int, used: np.ndarray, count: int
) -> int:
    """Send a unit along the path that was found. Add its ends to `used`, and return their count."""
    for side in range(2):
        direction = 1 - 2 * side
        here = meeting
        while here != pair[side]:
            end = search.came_by[side, here]
            graph.flow[end] += direction
            graph.flow[end ^ 1] -= direction
            used[count] = end
            count += 1
            here = graph.vertex[end]
    return count
