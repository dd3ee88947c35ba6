"""A run's incumbent and bound over time."""

import math
from collections.abc import Iterable

from exactlogit.runtime.progress import Moment


def ending_at(reported: Iterable[Moment], last: Moment) -> tuple[Moment, ...]:
    """The best values so far at each moment, and none better than those that were verified.

    A solver's own reports fall back when a loop of cuts restarts it, and may be withdrawn later.
    """
    objective, bound, history = math.inf, -math.inf, []
    for now in reported:
        objective, bound = min(objective, now.objective), max(bound, now.bound)
        history.append(Moment(now.seconds, max(objective, last.objective), min(bound, last.bound)))
    return (*history, last)
