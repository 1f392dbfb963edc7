"""Walks of the syntax tree: a visitor of statements, and the searches and rewrites of blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar, assert_never

from attrs import astuple, evolve

from rulewright.syntax import tree

C = TypeVar("C")
R = TypeVar("R")

Actions = tuple[tree.Action, ...]


class Visitor(ABC, Generic[C, R]):
    """Sends each statement to the method for its shape of control flow, with a context of the subclass's choice."""

    def visit(self, context: C, node: tree.Statement) -> R:
        match node:
            case tree.If():
                return self.visit_if(context, node)
            case tree.For() | tree.While() | tree.Repeat():
                return self.visit_loop(context, node)
            case tree.Ask():
                return self.visit_ask(context, node)
            case tree.Jump() | tree.Return() | tree.Win():
                return self.visit_exit(context, node)
        return self.visit_simple(context, node)

    @abstractmethod
    def visit_if(self, context: C, node: tree.If) -> R: ...

    @abstractmethod
    def visit_loop(self, context: C, node: tree.Loop) -> R: ...

    @abstractmethod
    def visit_ask(self, context: C, node: tree.Ask) -> R: ...

    @abstractmethod
    def visit_exit(self, context: C, node: tree.Exit) -> R: ...

    @abstractmethod
    def visit_simple(self, context: C, node: tree.Simple) -> R: ...


def inner_blocks(node: tree.Statement) -> list[tree.Block]:
    """The blocks that stand directly under a statement."""
    if isinstance(node, tree.Simple | tree.Exit):
        return []
    match node:
        case tree.If(arms, otherwise):
            return [*(arm.body for arm in arms), otherwise or ()]
        case tree.For() | tree.While() | tree.Repeat():
            return [node.body]
        case tree.Ask(_, offered, fallback):
            return [*(action.body for action in offered), fallback.body if fallback else ()]
    assert_never(node)


def map_actions(block: tree.Block, change: Callable[[Actions], Actions]) -> tree.Block:
    """The block, with the actions of each `ask` in it changed."""

    def rewritten(node: tree.Statement) -> tree.Statement:
        if isinstance(node, tree.Simple | tree.Exit):
            return node
        match node:
            case tree.If(arms, otherwise):
                arms = tuple(evolve(arm, body=map_actions(arm.body, change)) for arm in arms)
                return evolve(node, arms=arms, otherwise=otherwise and map_actions(otherwise, change))
            case tree.For() | tree.While() | tree.Repeat():
                return evolve(node, body=map_actions(node.body, change))
            case tree.Ask(_, offered, fallback):
                offered = tuple(evolve(action, body=map_actions(action.body, change)) for action in offered)
                fallback = fallback and evolve(fallback, body=map_actions(fallback.body, change))
                return evolve(node, actions=change(offered), otherwise=fallback)
        assert_never(node)

    return tuple(map(rewritten, block))


def body_of(declaration: tree.Declaration) -> tree.Block:
    """The statements of a declaration. An action that a variant brings stands in an `ask` of its own."""
    if isinstance(declaration, tree.Routine | tree.Hook):
        return declaration.body
    if isinstance(declaration, tree.MemberBlock):
        return tuple(statement for version in declaration.versions for statement in version.body)
    if isinstance(declaration, tree.AddAction | tree.ReplaceAction):
        return (tree.Ask(declaration.action.name, (declaration.action,), None, span=declaration.span),)
    if isinstance(declaration, tree.Bodiless):
        return ()
    assert_never(declaration)


def statements(block: tree.Block) -> Iterator[tree.Statement]:
    """Every statement in a block, however deep."""
    for statement in block:
        yield statement
        for inner in inner_blocks(statement):
            yield from statements(inner)


def nodes(part: object, is_skipped: Callable[[tree.Node], bool] = lambda _: False) -> Iterator[tree.Node]:
    """Every node in a node or in a tuple of them, however deep, but for those that are skipped and their parts."""
    if isinstance(part, tree.Node) and not is_skipped(part):
        yield part
        part = astuple(part, recurse=False)
    if isinstance(part, tuple):
        for each in part:
            yield from nodes(each, is_skipped)


def actions(block: tree.Block) -> Iterator[tree.Action]:
    return (action for each in statements(block) if isinstance(each, tree.Ask) for action in each.actions)


def whole_call(node: tree.Statement) -> tree.Call | tree.AbilityCall | None:
    """The call that is a whole statement, or the whole right side of one. Only there can an effect or phase run."""
    match node:
        case tree.Perform(call):
            return call
        case tree.Let(_, _, value) | tree.Assign(_, "=" | "+=", value):
            return value if isinstance(value, tree.Call | tree.AbilityCall) else None
    return None


def calls(block: tree.Block, routine: tree.Routine, name: str) -> bool:
    """Whether a block calls an effect or phase by its bare name."""
    may_be_assigned = routine.role != "rule" and routine.result
    made = (whole_call(each) for each in statements(block) if may_be_assigned or isinstance(each, tree.Perform))
    return any(isinstance(call, tree.Call) and call.function.name == name for call in made)


def returns_value(block: tree.Block) -> bool:
    return any(isinstance(each, tree.Return) and each.value for each in statements(block))


def is_untyped(node: tree.Expression) -> bool:
    """Whether it is `none`, `{}` or `[]`."""
    return (isinstance(node, tree.Keyword) and node.word == "none") or (isinstance(node, tree.Items) and not node.items)


def is_set_or_bag(node: tree.Expression) -> bool:
    """Whether it is in braces whose shape depends on what is expected."""
    if isinstance(node, tree.Comprehension):
        return node.bracket == "{" and node.copies is None
    return isinstance(node, tree.Items) and node.bracket == "{"


def placeholder(rule: tree.Routine) -> tree.Expression | None:
    """The whole of a rule that is only `none` or `{}`. It is left for variants to fill, and has no type of its own."""
    match rule.body:
        case [tree.Return(value)] if value and is_untyped(value) and not rule.result:
            return value
    return None
