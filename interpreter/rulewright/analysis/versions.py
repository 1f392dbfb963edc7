"""Works out which member has which version of each ability, and what text, from the members' blocks of every layer."""

from itertools import chain

from attrs import Factory, define, evolve

from rulewright.analysis.errors import duplicate, error
from rulewright.analysis.outline import Ability, Definition, LayeredBlock
from rulewright.analysis.program import SEAT, Program
from rulewright.analysis.tables import fits
from rulewright.analysis.variants import noun
from rulewright.diagnostics import Label, Span, did_you_mean
from rulewright.graph.types import Kind, MemberType
from rulewright.syntax import tree

_MAX_NAMED = 3


@define
class Assigned:
    """What a kind's blocks give its members, by index: the newest version of each ability, and their `##` text."""

    versions: dict[Ability, dict[int, Definition]] = Factory(dict)
    docs: dict[int, str] = Factory(dict)


def assigned(program: Program, kind: Kind, span: Span) -> Assigned:
    return program.memoized(("versions", kind), kind.name, span, lambda: _Assigner(program, kind).run())


def member_docs(program: Program, kind: Kind) -> dict[str, str]:
    blocks = program.outline.member_blocks.get(kind.name)
    docs = assigned(program, kind, blocks[0].block.span).docs if blocks else {}
    return {kind.members[member - 1]: docs[member] for member in sorted(docs)}


class _Assigner:
    """Applies one kind's blocks in order."""

    def __init__(self, program: Program, kind: Kind) -> None:
        self.program = program
        self.kind = kind
        self.abilities = program.outline.abilities_of(kind.name)
        self.copies = {name.span: members for name, members in program.copies(kind)}
        self.result = Assigned()
        self.layer_of: dict[Definition, int] = {}
        self.rewritten_in: dict[int, int] = {}

    def run(self) -> Assigned:
        program = self.program
        for layered in program.outline.member_blocks.get(self.kind.name, ()):
            block = layered.block
            if layered.change and not fits(program, self.kind, layered.change):
                continue
            program.kind_named(block.kind)
            named = program.report.recover_each(lambda name: (name, self.members(name)), block.members)
            self.document(layered, {member for _, members in named for member in members})
            for version in block.versions:
                with program.report.recovering():
                    self.give(layered, version, named)
        for ability in self.abilities.values():
            ability.versions.clear()
            for member, definition in sorted(self.result.versions.get(ability, {}).items()):
                ability.versions.setdefault(definition, []).append(member)
        return self.result

    def members(self, name: tree.Name) -> tuple[int, ...]:
        program, kind = self.program, self.kind
        if name.span in self.copies:
            return tuple(self.copies[name.span])  # A cell's version is for its own row, although others share the name.
        if name.name in kind.indexes:
            program.refer(name.span, program.member_span(kind, name.name), MemberType(kind))
            return (kind.indexes[name.name],)
        if row := program.rows(kind).get(name.name):
            program.refer(name.span, row.span, MemberType(kind))
            return row.members
        if cards := kind.cards:  # A card's name stands for its pieces.
            pieces = cards.pieces_by_card()
            return tuple(piece for card in _Assigner(program, cards.kind).members(name) for piece in pieces[card - 1])
        if kind is program.seats and SEAT.fullmatch(name.name):
            return ()
        raise program.unknown(name, f"{kind.name} has no member `{name.name}`", chain(program.rows(kind), kind.members))

    def document(self, layered: LayeredBlock, members: set[int]) -> None:
        block, docs = layered.block, self.result.docs
        text = "\n".join(filter(None, (block.doc, *(version.doc for version in block.versions))))
        if text:
            for member in members:
                if block.replaces and self.rewritten_in.get(member) != layered.layer:
                    self.rewritten_in[member] = layered.layer
                    docs.pop(member, None)
                docs[member] = f"{docs[member]}\n{text}" if member in docs else text

    def give(
        self, layered: LayeredBlock, version: tree.Version, named: tuple[tuple[tree.Name, tuple[int, ...]], ...]
    ) -> None:
        ability = self.ability_for(version)
        held = self.result.versions.setdefault(ability, {})
        # Members that had different versions need a definition each, as the bare name differs.
        groups: dict[Definition, dict[int, str]] = {}
        for name, members in named:
            with self.program.report.recovering():
                for member in members:
                    self.check_free(layered, version, name, held.get(member))
                    groups.setdefault(held.get(member, ability.default), {})[member] = name.name
        for previous, group in groups.items():
            names = list(dict.fromkeys(group.values()))
            title = "/".join(names[:_MAX_NAMED]) + "/etc" * (len(names) > _MAX_NAMED)
            routine = evolve(
                ability.default.routine,
                name=tree.Name(f"{title}.{ability.name}", span=version.name.span),
                parameters=ability.parameters_in(layered.layer),
                owner=None,
                body=version.body,
                doc=version.doc or layered.block.doc,
                span=version.span,
            )
            definition = Definition(routine, previous, ability)
            self.layer_of[definition] = layered.layer
            held.update(dict.fromkeys(group, definition))

    def ability_for(self, version: tree.Version) -> Ability:
        name, span = version.name.name, version.name.span
        ability = self.abilities.get(name)
        if ability is None:
            message = f"{self.kind.name} has no ability `{name}`"
            raise self.program.outline.unknown(version.name, message, (), self.advice(version))
        declared = ability.default.routine
        if version.is_formula and declared.role != "rule":
            lack = "whose versions are statements" if declared.result else "which has no value"
            message = f"`{name}` is {noun(declared)}, {lack}"
            hint = f"write `{name}: return ...`" if declared.result else f"write `{name}:` and its statements"
            raise error("wrong-type", message, span, hint, Label(declared.name.span, "declared here"))
        return ability

    def advice(self, version: tree.Version) -> str:
        name, kind = version.name.name, self.kind
        if name in self.program.columns(kind):
            return f"it is a column: change its cell, or write `set x.{name} = ...`"
        if (kind.name, name) in self.program.outline.fields:
            return "it is a field, whose starting value stands where it is declared"
        example = f"rule {kind.name}.{name} = 0" if version.is_formula else f"effect {kind.name}.{name}(me: Player)"
        return did_you_mean(name, self.abilities) or f"declare it, as in `{example}`"

    def check_free(self, layered: LayeredBlock, version: tree.Version, name: tree.Name, old: Definition | None) -> None:
        if old is None:
            return
        span, first, what = version.name.span, old.routine.name.span, f"`{version.name.name}`"
        if self.layer_of[old] == layered.layer:
            raise duplicate(f"`{name.name}` is given two versions of {what}", span, first, "join them, or remove one")
        if not layered.block.replaces:
            hint = f"write `replace {self.kind.name} {name.name}:` to change it"
            raise duplicate(f"`{name.name}` already has a version of {what}", span, first, hint)
