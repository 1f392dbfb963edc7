"""A contract for import-linter, which pyproject.toml names."""

import grimp
from importlinter import Contract, ContractCheck, fields, output


class SmallCycles(Contract):
    """No circle of imports has more than `largest` files. Imports that only type checkers follow count too."""

    largest = fields.StringField()

    def check(self, graph, verbose):
        graph = grimp.build_graph(*self.session_options["root_packages"], cache_dir=None)
        circles = {
            frozenset(graph.find_upstream_modules(module) & graph.find_downstream_modules(module) | {module})
            for module in graph.modules
        }
        large = [sorted(circle) for circle in circles if len(circle) > int(self.largest)]
        return ContractCheck(kept=not large, metadata={"circles": large})

    def render_broken_contract(self, check):
        for circle in check.metadata["circles"]:
            output.print_error(f"These {len(circle)} files import one another: {', '.join(circle)}")
