"""Steps of a game, written as a scenario."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rulewright.syntax import quoted_text

_WIDTH = 116


def write_scenario(
    title: str,
    steps: Iterable[tuple[str, str]],
    settings: Sequence[str] = (),
    expectations: Sequence[str] = ("true",),
) -> str:
    """Each step is "move" or "chance", and its text; any other event is left out. A setting is like `players = 3`."""
    lines = [f"with {', '.join(settings)}"] if settings else []
    for kind, run in groupby((step for step in steps if step[0] in ("move", "chance")), key=lambda step: step[0]):
        first = len(lines)
        for _, text in run:
            quoted = quoted_text(text)
            if len(lines) > first and len(lines[-1]) + len(quoted) + 2 <= _WIDTH:
                lines[-1] += f", {quoted}"
            else:
                lines.append(f"{'play' if kind == 'move' else 'chance'} {quoted}")
    lines += [f"expect {expectation}" for expectation in expectations]
    return "\n    ".join([f"scenario {quoted_text(' '.join(title.split()))}:", *lines]) + "\n"
