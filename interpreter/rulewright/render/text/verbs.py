"""Words a move from the names of its action and parameters alone: `give(to, card)` is "gives the ace to p2".

Only a known verb is conjugated, and only a lone thing is its object. All else is listed under its own name.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from rulewright.render.text.english import NO_NOUNS, agreeing, last_preposition, word_set, words

Sort = Literal["thing", "number", "flag"]

_FIGHTING = word_set("assault attack block challenge fight hit raid shoot strike zap")
_REPLYING = word_set("answer react reply respond")
_TRANSITIVE = (
    _FIGHTING
    | _REPLYING
    | word_set(
        """abandon accept accuse acquire activate add advance allow appoint assign attach auction ban bank banish
    bet bid bless borrow break brew bribe build burn bury buy call cancel capture carry cash cast catch change
    charge check choose claim clear climb close collect combine complete conquer construct convert cook copy counter
    cover craft create cross cure cut cycle deal declare decline defend deliver demand deploy destroy devour dig
    discard discover donate double draft draw drink drive drop eat end enter equip establish exchange exhaust expand
    explore feed fill find finish flip fold follow forge fortify found free gain gather give grab grow guard guess
    harvest heal help hide hire hold hunt hurt improve inspect install invest join keep kill launch lay lead learn leave
    lend load lock loot make mark meld merge mine move name nominate occupy offer open order pack paint pass pay
    pick pile place plant play plunder produce promote propose protect pull purchase push put raise reap recall
    recruit refill refuse reinforce reject release remove rent repair replace reroll research reserve resolve
    retrieve return reveal rob roll rotate sabotage sacrifice salvage save scan score scout scrap search select sell
    send serve set settle sew shift ship show skip slide smelt smuggle sow spend split stack start steal stop store
    summon swap take tame tap throw trade train transfer trash treat turn unload unlock upgrade use visit wager
    water win withdraw wreck write"""
    )
)
_INTRANSITIVE = word_set(
    """bluff concede continue dive escape farm fish flee fly go hint irrigate jump look march meditate peek pray quit
    resign rest retire retreat ride run sail sleep stand stay step stick surrender swim teleport travel vote
    wait walk work"""
)
_JOINTS = {"origin": "from", "source": "from", "src": "from", "start": "from", "where": "at"}
_JOINTS |= dict.fromkeys(("destination", "dest", "dst"), "to")
_AMOUNTS = word_set("amount count many quantity")
_PLAIN_NUMBERS = _AMOUNTS | word_set("number value card die")


class Argument(NamedTuple):
    """A parameter's name, its value in words, and the `noun` for its kind."""

    name: str
    text: str
    sort: Sort
    noun: str = ""
    is_place: bool = False


def predicate(action: str, arguments: Sequence[Argument]) -> str:
    """What a player does. The action's name is in words."""
    verb, _, rest = action.partition(" ")
    if action == "done" and not arguments:
        return "is done"
    if rest in [each.noun for each in arguments if not each.is_place] and verb in _TRANSITIVE:
        rest = ""
    if verb not in _TRANSITIVE | _INTRANSITIVE:
        verb, rest = "choose", f"\u201c{action}\u201d"
    rest = rest or "with" * (verb in _REPLYING and any(each.sort == "thing" for each in arguments[:1]))
    takes_object = bool(last_preposition(rest)) or (verb in _TRANSITIVE and not rest)
    if verb in _FIGHTING and [each.name for each in arguments[1:]] in (["at"], ["target"], ["victim"], ["defender"]):
        arguments = [arguments[1]._replace(name=""), arguments[0]._replace(name="with")]
    if [(each.name, each.sort, each.is_place) for each in arguments] == [("at", "thing", False)]:
        arguments = [arguments[0]._replace(name="")]
    joints = {each: _JOINTS.get(each.name) or last_preposition(each.name) for each in arguments}
    joined = [f"{joint} {each.text}" for each, joint in joints.items() if joint and " " not in words(each.name)]
    others = [each for each in arguments if not joints[each] or " " in words(each.name)]
    things = [each for each in others if each.sort == "thing"]
    things = things or [each for each in others if each.sort == "number" and _is_plain(each.name)]
    objects = things[:1] if takes_object and things and (len(things) == 1 or things[0].name == things[0].noun) else []
    listed = [_named(each, others) for each in others if each not in objects]
    if objects and objects[0].noun != "player" and len(others) == 2 and others[others[0] in objects].name in _AMOUNTS:
        objects, listed = [others[others[0] in objects], *objects], []
    start = " ".join(filter(None, [agreeing(verb), rest, *(each.text for each in objects), *joined]))
    return start + (f" ({'; '.join(listed)})" if listed else "")


def _is_plain(name: str) -> bool:
    return len(name) <= 2 or name in _PLAIN_NUMBERS


def _named(argument: Argument, among: Sequence[Argument]) -> str:
    name, text, sort, *_ = argument
    if len(name) <= 2 or name in NO_NOUNS or (len(among) == 1 and sort == "thing"):
        return text
    return f"{words(name)}{':' * (sort != 'number')} {text}"
