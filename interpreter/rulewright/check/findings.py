"""Problems, each once, however many files, player counts and options show it."""

from collections.abc import Collection, Iterable

from attrs import evolve

from rulewright.check.builds import GameSetup
from rulewright.diagnostics import Label, Problem, counted, player_counts, series

_MAX_RELATED = 6
_MAX_SETTINGS_NAMED = 3

Key = tuple[str, str, int, int]


def key(problem: Problem) -> Key:
    """What makes two problems the same one. It leaves out the message, whose values may differ between games."""
    return problem.code, problem.file, problem.span.start, problem.span.end


def merged(problems: Iterable[Problem]) -> list[Problem]:
    """The first of each, with the other places that the rest point to, in the order of the text."""
    first: dict[Key, Problem] = {}
    for problem in problems:
        known = first.setdefault(key(problem), problem)
        if known is not problem and known.related:
            related = {label.span: label for label in (*known.related, *problem.related)}
            first[key(problem)] = evolve(known, related=tuple(related.values())[:_MAX_RELATED])
    return sorted(first.values(), key=lambda problem: (problem.file, problem.span.start))


class Findings:
    """Problems, each with the setups that showed it. One that is found `by_luck` may arise in other setups too."""

    def __init__(self, counts: Collection[int], by_luck: bool = False) -> None:
        self._with = "seen with" if by_luck else "with"
        self._counts = set(counts)
        self._found: dict[Key, tuple[Problem, list[GameSetup]]] = {}

    def __contains__(self, problem: Problem) -> bool:
        return key(problem) in self._found

    def __len__(self) -> int:
        return len(self._found)

    def add(self, problem: Problem, setup: GameSetup) -> None:
        if setup.option:
            setting, label = setup.settings[-1].span, Label(setup.option.span, "this option allows it")
            related = tuple(each for each in problem.related if each.span.source != setting.source)
            if problem.span.source == setting.source:
                problem = evolve(problem, span=label.span, related=related)
            else:
                problem = evolve(problem, related=(*related, label))
        self._found.setdefault(key(problem), (problem, []))[1].append(setup)

    def problems(self) -> list[Problem]:
        return [evolve(each, message=each.message + self._when(setups)) for each, setups in self._found.values()]

    def _when(self, setups: list[GameSetup]) -> str:
        """The words that say when a problem arises; none if it does at every count with the defaults."""
        if plain := {setup.players for setup in setups if not setup.option}:
            return "" if plain >= self._counts else f" ({self._with} {_players(plain)})"
        counts_by_setting: dict[str, set[int]] = {}
        for setup in setups:
            counts_by_setting.setdefault(setup.settings[-1].span.brief, set()).add(setup.players)
        ends = {min(self._counts), max(self._counts)}
        cases = [
            setting if counts >= ends else f"{setting} and {_players(counts)}"
            for setting, counts in counts_by_setting.items()
        ]
        return f" ({self._with} {', or '.join(cases[:_MAX_SETTINGS_NAMED])})"


def _players(counts: set[int]) -> str:
    *others, last = sorted(counts)
    if len(others) > 1 and last - others[0] == len(others):
        return player_counts(others[0], last)
    return f"{series(map(str, sorted(counts)), 'or')} players" if others else counted(last, "player")
