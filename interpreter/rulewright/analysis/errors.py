"""Compile errors and recovery: an error is raised where it is seen, and reported by the statement around it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rulewright.diagnostics import Label, Problem, Span

T = TypeVar("T")
U = TypeVar("U")

_MAX_PROBLEMS = 100


class CompileError(Exception):
    """An error in the rules. With no problems, it follows from one that is already reported."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__()
        self.problems = problems


class Ambiguous(CompileError):
    """An expression whose type only its surroundings can tell: `none`, `{}`, or a member of several kinds."""


def error(code: str, message: str, span: Span, hint: str | None = None, *related: Label) -> CompileError:
    return CompileError(Problem(code, message, span, hint, related))


def too_large(what: str, limit: int, span: Span) -> CompileError:
    return error("too-large", f"{what}; the limit is {limit:,}", span)


def duplicate(what: str, span: Span, first: Span | None, hint: str | None = None) -> CompileError:
    related = [Label(first, "first here")] if first and first != span else []
    return error("duplicate", what, span, hint, *related)


def try_each(attempt: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """Tries every item, so that one's error does not hide another's."""
    results, failures = [], []
    for item in items:
        try:
            results.append(attempt(item))
        except CompileError as failure:
            failures.append(failure)
    if failures:
        raise CompileError(*(problem for failure in failures for problem in failure.problems))
    return results


@contextmanager
def unambiguous() -> Iterator[None]:
    """Makes an `Ambiguous` final, where nothing further out can tell the type."""
    try:
        yield
    except Ambiguous as failure:
        raise CompileError(*failure.problems) from None


class Report:
    """The problems found so far, each once."""

    def __init__(self) -> None:
        self._problems: dict[tuple[str, str, Span], Problem] = {}

    @property
    def problems(self) -> list[Problem]:
        return list(self._problems.values())

    @property
    def is_full(self) -> bool:
        return len(self._problems) >= _MAX_PROBLEMS

    def add(self, *problems: Problem) -> None:
        for problem in problems[: _MAX_PROBLEMS - len(self._problems)]:
            self._problems.setdefault((problem.code, problem.message, problem.span), problem)

    def fail(self, failure: CompileError) -> None:
        self.add(*failure.problems)

    @contextmanager
    def recovering(self) -> Iterator[None]:
        try:
            yield
        except CompileError as failure:
            self.fail(failure)

    def recover_each(self, make: Callable[[T], U], items: Iterable[T]) -> tuple[U, ...]:
        """The results for the items that have no error; the others' are reported."""
        made = []
        for item in items:
            with self.recovering():
                made.append(make(item))
        return tuple(made)
