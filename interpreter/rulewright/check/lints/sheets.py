"""The lint of spreadsheets."""

from collections.abc import Iterator

from rulewright.analysis import Layer
from rulewright.check.warnings import Lint, warning
from rulewright.diagnostics import Label, counted
from rulewright.syntax import tree


def repeated_names(layer: Layer) -> Iterator[Lint]:
    """The warning points at the `from` line too, as that is where a line is added or an `# allow:` goes."""
    for declaration, table in layer.sheets:
        rows: dict[str, list[tree.Name]] = {}
        for name in (row[0].value for row in table.rows if isinstance(row[0].value, tree.Name)):
            rows.setdefault(name.name, []).append(name)
        if repeated := [names for names in rows.values() if names[1:]]:
            name, more = repeated[0][1], len(repeated) - 1
            message = f"{len(repeated[0])} rows are called `{name.name}`, so their members are numbered"
            message += f": `{name.name}_1`, `{name.name}_2`" + f"; likewise {counted(more, 'more name')}" * bool(more)
            hint = 'if another column tells them apart, add a line such as `name = "Code"`'
            here = Label(declaration.span.first_line, "the spreadsheet is read here")
            yield Lint(warning("repeated-name", message, name.span, hint, here))
