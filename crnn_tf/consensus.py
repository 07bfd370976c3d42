"""The average of several readings of one line, aligned by position."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from crnn_tf.confusion_network import BLANK, ConfusionSet, build_confusion_network, prune_network
from crnn_tf.decoding import Frames

# Two readings place one character within this distance, in frames of the first reading.
_MAX_DISTANCE_FRAMES = 2.5

# The confusion sets that the readings have for one character, each with its reading's weight.
type _Cluster = list[tuple[ConfusionSet, float]]


def _get_position(cluster: _Cluster) -> float:
    return cluster[0][0].position


def _match_sets(
    network: Sequence[ConfusionSet], clusters: Sequence[_Cluster], max_distance: float
) -> dict[int, int]:
    """Return a one-to-one map from indices of `network` to those of the sorted `clusters`."""
    positions, pairs = list(map(_get_position, clusters)), []
    for index, item in enumerate(network):
        start = bisect_left(positions, item.position - max_distance)
        for cluster_index in range(start, bisect_right(positions, item.position + max_distance)):
            other = clusters[cluster_index][0][0]
            distance = abs(item.position - other.position) / max_distance
            affinity = item.nonblank_probability * other.nonblank_probability / (1 + distance)
            is_same = item.best_candidate == other.best_candidate
            pairs.append((affinity * (1 + is_same), index, cluster_index))
    matches: dict[int, int] = {}
    matched_clusters = set()
    for _, index, cluster_index in sorted(pairs, reverse=True):
        if index not in matches and cluster_index not in matched_clusters:
            matches[index] = cluster_index
            matched_clusters.add(cluster_index)
    return matches


def _average_cluster(cluster: _Cluster) -> ConfusionSet:
    candidates: dict[str, float] = defaultdict(float)
    for item, weight in cluster:
        for character, probability in item.candidates.items():
            candidates[character] += weight * probability
    # A reading that is not in the cluster has a blank there.
    candidates[BLANK] = 1 - sum(weight * item.nonblank_probability for item, weight in cluster)
    return ConfusionSet(_get_position(cluster), candidates)


def average_readings(readings: Sequence[Frames], weights: Sequence[float]) -> list[ConfusionSet]:
    """Return the weighted mean of the confusion networks of `readings`.

    Args:
        readings: The posteriors of one line, from images that may differ in width.
        weights: The relative weight of each reading. Their sum is positive.
    """
    max_distance = _MAX_DISTANCE_FRAMES / readings[0].frame_count
    clusters: list[_Cluster] = []
    # The reading with the highest weight gives a character its position.
    for frames, weight in sorted(zip(readings, weights, strict=True), key=lambda pair: -pair[1]):
        network = build_confusion_network(frames)
        matches = _match_sets(network, clusters, max_distance)
        for index, item in enumerate(network):
            if index not in matches:
                clusters.append([])
            clusters[matches.get(index, -1)].append((item, weight / sum(weights)))
        clusters.sort(key=_get_position)
    return prune_network(map(_average_cluster, clusters))
