"""The native executor: a graph as machine code, through llvmlite. docs/backend.md has the design.

`ir` writes LLVM's language, `values` holds the game's values in it, and `lower` turns a graph into a program. `jit` and
`cache` make that program callable, and `executable` and `stepper` call it. Only `jit` imports llvmlite.
"""


class Unavailable(Exception):
    """Native code cannot run here. The message says why."""
