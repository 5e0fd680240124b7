"""What to do about two trails that overlap."""

from itertools import takewhile

from vos.seeding.keyframes.keyframe import Keyframe
from vos.seeding.keyframes.rules import Rules
from vos.tracking.discovery.trail import Trail


def reconcile(old: Trail, new: Trail, keyframes: dict[int, Keyframe], rules: Rules, known_apart: bool = False) -> bool:
    """See that no two trails hold one object. Returns whether `new` was `old` again, and has been merged into it."""
    shared = {at: patch.shared(old.patches[at]) for at, patch in new.patches.items() if at in old.patches}
    areas = {at: sorted([old.patches[at].area, new.patches[at].area]) for at in shared}
    inside = {at for at in shared if shared[at] > rules.inside * areas[at][0]}
    same = {at for at in inside if shared[at] > rules.same * areas[at][1]}
    if not inside:
        return False
    apart = {at: key for at, key in keyframes.items() if at in shared and shared[at] < rules.apart * areas[at][0]}
    beliefs = zip(old.things(apart), new.things(apart), strict=True)
    two = known_apart or any(min(pair) >= rules.belief for pair in beliefs)

    def surer(at: int) -> Trail:
        return max(old, new, key=lambda trail: trail.seed.confidence**2 / (abs(trail.origin - at) + len(shared)))

    if two or len(inside) < min(len(shared) / 2, 2 if same else len(shared)):
        # A run that does not end with the two parting is one track that has jumped onto the other's object.
        for step in (1, -1):
            if run := list(takewhile(same.__contains__, sorted(shared)[::step])):
                loser = max(new, old, key=lambda trail: min(abs(trail.origin - at) for at in run))
                if run[0] == max(loser.patches):
                    loser.track = None
                loser.patches = {at: patch for at, patch in loser.patches.items() if at not in run}
                same -= set(run)
        return False
    whole = max(old, new, key=lambda trail: sum(trail.patches[at].area for at in inside))
    for at, patch in new.patches.items():
        if at not in shared or (whole if at in inside - same else surer(at)) is new:
            old.patches[at] = patch
    if new.track and (not old.track or old.patches.get(max(new.patches)) is new.patches[max(new.patches)]):
        old.track, old.origin = new.track, new.origin
    return True
