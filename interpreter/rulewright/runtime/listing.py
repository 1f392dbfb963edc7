"""The code that the native executor generates, for people to read."""

from rulewright.diagnostics import Error
from rulewright.graph.game import Graph
from rulewright.native import Unavailable, jit, machine
from rulewright.native.codes import Codebook
from rulewright.native.layout import Layout


def generated_code(graph: Graph) -> str:
    """A game in LLVM's language, as it is handed to LLVM's optimiser on this processor."""
    try:
        return machine.generate(Layout(Codebook(graph)), jit.host()).text
    except Unavailable as error:
        raise Error(f"there is no generated code: {error}") from error
