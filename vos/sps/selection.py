"""Submodular proposal selection: SPS eq. 9-16 and Algorithm 1. Proposals and scores may come from any source."""

import numpy as np

CONTAINED = 0.9
UNSET = -1


def containment(overlaps: np.ndarray) -> np.ndarray:
    """Boolean [N, N]: whether proposal i lies inside j, within a tolerance, from their areas of intersection."""
    return overlaps >= CONTAINED * np.diag(overlaps)[:, None]


def region_votes(scores: np.ndarray, inside: np.ndarray, tau: float) -> np.ndarray:
    """Eq. 10-11, maximised over the supporters: the data term of selecting each of a frame's proposals.

    `scores` lie in 0..1. Parts support a proposal with their mean score, and wholes with the drop in score. The
    printed terms are all negative, so that selecting would never pay; these are relative to having no supporters.
    """
    supporter, selected = scores[:, None], scores[None]
    support = np.where(inside, (supporter + selected) / 2, np.where(inside.T, selected - supporter, 0))
    return np.log(np.maximum(support / tau, 1)).sum(axis=0)


class Selection:
    """Picks one proposal a frame to maximise eq. 16.

    `data` holds each frame's data terms. `costs` [N, N] is the symmetric pair term over all the frames' proposals in
    order. It is divided by the number of other frames, so that `weight` (lambda) means the same at any length.
    """

    def __init__(self, data: list[np.ndarray], costs: np.ndarray, weight: float) -> None:
        self.data = np.concatenate(data).astype(float)
        self.frames = np.repeat(np.arange(len(data)), [len(terms) for terms in data])
        self.starts = np.searchsorted(self.frames, np.arange(len(data)))
        self.costs = np.where(self.frames[:, None] == self.frames, 0, costs) * weight / max(len(data) - 1, 1)

    def value(self, chosen: list[int]) -> float:
        return float(self.data[chosen].sum() - self.costs[np.ix_(chosen, chosen)].sum() / 2)

    def solve(self) -> list[int]:
        """The position of the chosen proposal within each frame; `UNSET` for a frame that has none."""
        best = [int(np.where(self.frames == frame, self.data, -np.inf).argmax()) for frame in np.unique(self.frames)]
        # The paper completes only stage I's best start. Completing each costs little, and is never worse.
        chosen = max((self._complete(self.relaxed(start)) for start in best), key=self.value, default=[])
        picks = {self.frames[proposal]: int(proposal - self.starts[self.frames[proposal]]) for proposal in chosen}
        return [picks.get(frame, UNSET) for frame in range(len(self.starts))]

    def relaxed(self, start: int) -> list[int]:
        """Stage I (Algorithm 1): add, swap and delete while the value rises. Frames may stay without a proposal."""
        return self._climb([start], may_delete=True)

    def _complete(self, chosen: list[int]) -> list[int]:
        """Stage II: greedily fill the other frames. Swaps then mend what that order got wrong."""
        while np.isfinite((gains := self._gains(chosen)).max()):
            chosen = [*chosen, int(gains.argmax())]
        return self._climb(chosen, may_delete=False)

    def _gains(self, chosen: list[int]) -> np.ndarray:
        """What adding each proposal would gain; minus infinity on frames that are taken."""
        return np.where(np.isin(self.frames, self.frames[chosen]), -np.inf, self.data - self.costs[chosen].sum(axis=0))

    def _climb(self, chosen: list[int], may_delete: bool) -> list[int]:
        while True:
            # Dropping nothing and then adding is an add; dropping one is a swap, within its frame or to another.
            kept = [chosen, *([other for other in chosen if other != dropped] for dropped in chosen)]
            moves = [[*rest, int(gains.argmax())] for rest in kept if np.isfinite((gains := self._gains(rest)).max())]
            best = max(moves + (kept[1:] if may_delete else []), key=self.value, default=chosen)
            if self.value(best) <= self.value(chosen) + 1e-9:
                return chosen
            chosen = best
