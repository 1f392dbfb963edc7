"""Reads a typed move. Case, spaces in names, unique prefixes and the order within a pick or a border are forgiven."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from rulewright.diagnostics import Error, IllegalMove, series
from rulewright.graph.types import Kind
from rulewright.interpreter.pieces import called
from rulewright.render import PlayerView
from rulewright.render.model import Offer, OfferParameter
from rulewright.render.view.boards import spot_named
from rulewright.render.view.explanations import reasons
from rulewright.render.view.scenes import offers
from rulewright.repl import styles
from rulewright.repl.polyominoes import covering

_NUMBER = re.compile(r"-?[0-9]{1,10}")
_AFTER_A_CELL = re.compile(r"\b([a-z]{1,2}\d+)[-\N{EN DASH}](?=[a-z])", re.IGNORECASE)
_MAX_NAMED = 8
_MAX_READINGS, _MAX_WORDS = 64, 100


class Mistyped(Error):
    """What was typed cannot be carried out. The message says why, and nothing has changed."""


def placeholder(parameter: OfferParameter) -> str:
    """A name of one letter says less than its kind does."""
    return (parameter.kind if parameter.kind and len(parameter.name) == 1 else parameter.name).upper()


def usage(action: str, parameters: Iterable[OfferParameter]) -> str:
    return " ".join([action, *map(placeholder, parameters)])


def as_shown(view: PlayerView, words: Iterable[str], is_move: bool = False) -> str:
    """Some words of a move as the screen writes them, and as they may be typed. A move starts with its action."""
    short = ["+".join(view.piece_names.get(item, item) for item in word.split("+")) for word in words]
    return f"{styles.spelt(short[0])} {styles.listed(short[1:])}".strip() if is_move else styles.listed(short)


def next_words(offer: Offer, words: Sequence[str]) -> list[str]:
    """What can follow some words in a legal move."""
    at = len(words)
    return list(dict.fromkeys(move[at] for move in offer.moves if len(move) > at and list(move[:at]) == list(words)))


def takes_numbers(choices: Iterable[str]) -> bool:
    """Choices that are numbers themselves are not numbered, as typing 4 to get 5 would be a trap."""
    return any(_NUMBER.fullmatch(choice) for choice in choices)


def named(word: str, preferred: Collection[str], others: Collection[str] = ()) -> str | None:
    """The name that a word means. A whole name always beats the start of another."""
    if word in preferred or word in others:
        return word
    folded = word.casefold()
    trials = [[name for name in names if name.casefold() == folded] for names in (preferred, others)]
    if word and not _NUMBER.fullmatch(word):
        trials += [[name for name in names if name.casefold().startswith(folded)] for names in (preferred, others)]
    found = next(filter(None, trials), [])
    if len(found) > 1:
        raise Mistyped(f"`{word}` could be {either(found)}")
    return found[0] if found else None


def _groupings(words: list[str], names: Collection[str]) -> Iterator[list[str]]:
    """Each way to join runs of words that make a name, the longest runs first."""
    if not words:
        yield []
    for size in range(len(words), 0, -1):
        if size == 1 or "_".join(words[:size]).casefold() in names:
            yield from (["_".join(words[:size]), *rest] for rest in _groupings(words[size:], names))


def either(names: Sequence[str]) -> str:
    return styles.spelt(series(names, "or", _MAX_NAMED))


def numbered(word: str, choices: Sequence[str]) -> str | None:
    if not _NUMBER.fullmatch(word):
        return None
    if not 1 <= int(word) <= len(choices):
        raise Mistyped(f"there is no number {word}: they go from 1 to {len(choices)}")
    return choices[int(word) - 1]


class Reader:
    """Reads moves at one decision. In a script a bare number always counts among the legal moves."""

    def __init__(self, view: PlayerView, scripted: bool = False) -> None:
        self.view = view
        self.offers = offers(view)
        self._kinds = view.components.kinds
        self._open = [offer for offer in self.offers if offer.moves]
        self._first_words = next_words(self._open[0], ()) if len(self._open) == 1 else []
        self.numbers_moves = scripted or not (takes_numbers(self._first_words) and len(self._open[0].parameters) == 1)

    def read(self, text: str) -> tuple[Offer, list[str]]:
        """An action and the words for its parameters, which may be too few, and need not be legal."""
        return self._likeliest(text, lambda typed: self._read(text, typed))

    def read_on(self, offer: Offer, before: Sequence[str], text: str) -> list[str]:
        """The words for an action's parameters: some that came `before`, and then those of a text."""
        return self._likeliest(text, lambda typed: (offer, self.words(offer, typed, before)))[1]

    def _likeliest(self, text: str, read: Callable[[list[str]], tuple[Offer, list[str]]]) -> tuple[Offer, list[str]]:
        """The first reading of a text that leads to a legal move. Words that are all names are first kept apart."""
        words = re.findall(r"[+,]|[^\s+,]+", _AFTER_A_CELL.sub(r"\1_", unicodedata.normalize("NFC", text)))
        ways = list(islice(_groupings(words, self._names), _MAX_READINGS)) if len(words) <= _MAX_WORDS else [words]
        are_whole = all(word.casefold() in self._names or word in "+," or _NUMBER.fullmatch(word) for word in words)
        readings = [
            re.sub(r" ?\+ ?", "+", " ".join(way)).replace(",", " ").split() for way in (*ways[:1], words, *ways)
        ]
        for typed in readings[1 if are_whole else 2 :] if ways[1:] else ():
            with suppress(Error):
                offer, found = read(typed)
                if any(list(move[: len(found)]) == found for move in offer.moves):
                    return offer, found
        return read(readings[0])

    @cached_property
    def _names(self) -> set[str]:
        kinds = self._kinds.values()
        names = [
            *(offer.action for offer in self.offers),
            *(n for kind in kinds for n in (*kind.members, *kind.row_names)),
        ]
        return set(map(str.casefold, names))

    def _read(self, text: str, typed: list[str]) -> tuple[Offer, list[str]]:
        first, *rest = typed or [text]
        if not self.offers:
            raise IllegalMove(text, self.view.why_not(text) or "no move can be played now")
        legal = list(self.view.game.machine.steps(self.view.position))
        if self.numbers_moves and not rest and (move := numbered(first, legal)):
            first, *rest = move.split(" ")
        by_name = {offer.action: offer for offer in self.offers}
        # An action of another phase is not taken for the start of one that is on offer.
        whole = {each.name for routine in self.view.game.graph.routines for each in routine.actions} & {first}
        action = named(first, [offer.action for offer in self._open], [*by_name, *whole])
        if action in by_name:
            return by_name[action], self.words(by_name[action], rest)
        if not action and (implied := self._implied([first, *rest])):
            return implied
        raise IllegalMove(text, self.view.why_not(" ".join([first, *rest])) or "there is no such action")

    def _implied(self, typed: list[str]) -> tuple[Offer, list[str]] | None:
        """The action that was left out, where the parameters fit only one."""
        tries = [(offer, self.words(offer, typed)) for offer in self._open if offer.parameters]
        fitting = [
            (offer, words)
            for offer, words in tries
            if words[0] in next_words(offer, ()) or self.begun(offer, words[:1])
        ]
        known = [(offer, words) for offer, words in tries if self._names_members(offer.parameters[0], words[0])]
        if len(fitting) > 1:
            raise Mistyped(f"`{' '.join(typed)}` could be for {either([offer.action for offer, _ in fitting])}")
        if len(tries) == 1 and _NUMBER.fullmatch(typed[0]):
            known = tries
        return fitting[0] if fitting else known[0] if len(known) == 1 else None

    def words(self, offer: Offer, typed: Sequence[str], before: Sequence[str] = ()) -> list[str]:
        words, typed = list(before), list(typed)
        for parameter in offer.parameters[len(words) :]:
            if not typed:
                break
            legal = next_words(offer, words)
            if not parameter.pick:
                words.append(self._item(typed.pop(0), parameter, legal))
                continue
            taken = len(typed) if parameter is offer.parameters[-1] else 1
            # The cells of a placement may stand apart, as their number is known.
            while parameter.placed and legal and typed[taken:] and self._names_members(parameter, typed[taken]):
                if len(set("+".join(typed[:taken]).casefold().split("+"))) > legal[0].count("+"):
                    break
                taken += 1
            items, typed = "+".join(typed[:taken]).split("+"), typed[taken:]
            possible = list(dict.fromkeys(item for pick in legal for item in pick.split("+")))
            picked = [self._item(item, parameter, possible) for item in items]
            picked = list(dict.fromkeys(picked)) if parameter.placed else picked
            words.append(next((pick for pick in legal if sorted(pick.split("+")) == sorted(picked)), "+".join(picked)))
        return words + typed

    def begun(self, offer: Offer, words: Sequence[str]) -> Sequence[str]:
        """If the last word is only some of a placement's cells, the placements that have them."""
        if not 0 < len(words) <= len(offer.parameters) or not offer.parameters[len(words) - 1].placed:
            return ()
        legal = next_words(offer, words[:-1])
        return () if words[-1] in legal else covering(legal, words[-1].split("+"))

    def _members(self, parameter: OfferParameter) -> Collection[str]:
        return self._kinds[parameter.kind].indexes if parameter.kind else ()

    def _names_members(self, parameter: OfferParameter, word: str) -> bool:
        return all(
            each in self._members(parameter) for each in (word.casefold().split("+") if parameter.placed else [word])
        )

    def _item(self, word: str, parameter: OfferParameter, legal: list[str]) -> str:
        members = self._members(parameter)
        if parameter.kind and word.casefold() not in map(str.casefold, members):
            word = self._alias(word, self._kinds[parameter.kind], legal) or word
        return named(word, legal, members) or {"yes": "true", "no": "false"}.get(word.casefold(), word)

    def _alias(self, word: str, kind: Kind, legal: list[str]) -> str | None:
        """A member by another name that it has on the board, or a piece by its card's."""
        if pieces := [each for name in {word, word.casefold()} for each in called(kind, name)]:
            existing = [each for each in pieces if kind.indexes[each] in self.view.members(kind)]
            meant = [each for each in pieces if each in legal] or existing[:1] or pieces[:1]
            if meant[1:]:
                raise Mistyped(f"`{word}` could be {either(meant)}")
            return meant[0]
        if spot := spot_named(kind, word.casefold()):
            return spot
        drawn = [token for token in self.view.styles.tokens(kind) if token.symbol.casefold() == word.casefold()]
        meant = [token.name for token in drawn if token.name in legal or len(drawn) == 1]
        return meant[0] if len(meant) == 1 else None

    def refusal(self, offer: Offer, words: Sequence[str]) -> str | None:
        """Why a move cannot be played, or why no legal move starts so; None if one does."""
        move = " ".join([offer.action, *words])
        if len(words) >= len(offer.parameters):
            return self.view.why_not(move)
        if next_words(offer, words):
            return None
        found = list(dict.fromkeys(reason for _, reason in reasons(self.view, offer.action, words)))
        if len(found) == 1:
            return found[0]
        example = f" (for one, {found[-1]}); `:why {move}` goes through them" if found else ""
        return f"no {placeholder(offer.parameters[len(words)])} will do now{example}"

    def completions(self, typed: Sequence[str]) -> list[str]:
        """The words that can come next."""
        if not typed:
            firsts = self._following(self._open[0], []) if len(self._open) == 1 else []
            return [offer.action for offer in self._open] + firsts
        try:
            return self._following(*self.read(" ".join(typed)))
        except Error:
            return []

    def _following(self, offer: Offer, words: Sequence[str]) -> list[str]:
        """The next words, but a placement goes cell by cell."""
        begun, choices = self.begun(offer, words), next_words(offer, words)
        if not begun and not (choices and offer.parameters[len(words)].placed):
            return choices
        given = words[-1].split("+") if begun else []
        return list(dict.fromkeys(cell for each in begun or choices for cell in each.split("+") if cell not in given))
