"""Searching and rewriting blocks of the syntax tree."""

from collections.abc import Callable, Iterator

from attrs import evolve

from rulewright.syntax import tree

Actions = tuple[tree.Action, ...]


def statements(block: tree.Block) -> Iterator[tree.Statement]:
    """Every statement in a block, however deep."""
    for statement in block:
        yield statement
        match statement:
            case tree.If(arms, otherwise):
                inner = [*(arm.body for arm in arms), otherwise or ()]
            case tree.For() | tree.While() | tree.Repeat():
                inner = [statement.body]
            case tree.Ask(_, offered, fallback):
                inner = [*(action.body for action in offered), fallback.body if fallback else ()]
            case _:
                inner = []
        for body in inner:
            yield from statements(body)


def actions(block: tree.Block) -> Iterator[tree.Action]:
    return (
        action for statement in statements(block) if isinstance(statement, tree.Ask) for action in statement.actions
    )


def calls(block: tree.Block, name: str) -> bool:
    return any(isinstance(each, tree.Perform) and each.call.function.name == name for each in statements(block))


def is_broken(block: tree.Block) -> bool:
    return any(isinstance(statement, tree.Broken) for statement in statements(block))


def with_actions(block: tree.Block, change: Callable[[Actions], Actions]) -> tree.Block:
    """The block, with the actions of each `ask` in it changed."""

    def rewritten(statement: tree.Statement) -> tree.Statement:
        match statement:
            case tree.If(arms, otherwise):
                arms = tuple(evolve(arm, body=with_actions(arm.body, change)) for arm in arms)
                return evolve(statement, arms=arms, otherwise=otherwise and with_actions(otherwise, change))
            case tree.For() | tree.While() | tree.Repeat():
                return evolve(statement, body=with_actions(statement.body, change))
            case tree.Ask(_, offered, fallback):
                offered = tuple(evolve(action, body=with_actions(action.body, change)) for action in offered)
                fallback = fallback and evolve(fallback, body=with_actions(fallback.body, change))
                return evolve(statement, actions=change(offered), otherwise=fallback)
        return statement

    return tuple(map(rewritten, block))


def chance_call(value: tree.Expression) -> tree.Call | None:
    return value if isinstance(value, tree.Call) and value.function.name in ("random", "draw") else None


def changed_names(block: tree.Block) -> Iterator[str]:
    """The plain names that a block assigns to, pays from or draws from."""
    for statement in statements(block):
        places = [statement.place] if isinstance(statement, tree.Assign | tree.Pay) else []
        if isinstance(statement, tree.Assign | tree.Let) and (call := chance_call(statement.value)):
            places += call.arguments if call.function.name == "draw" else ()
        for place in places:
            root = place.target if isinstance(place, tree.Index) else place
            if isinstance(root, tree.Name):
                yield root.name
