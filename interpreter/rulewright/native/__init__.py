"""The native executor: a graph as machine code, through llvmlite.

`ir` writes LLVM's language, `values` holds the game's values in it, and `lower` turns a graph into a program. `jit` and
`cache` make that program callable, and `machine` calls it. Only `jit` imports llvmlite.

The interpreter is the reference. Native code must stop wherever that would raise an error, but never words one: it
hands over the steps so far. So it may evaluate in any order, and may also give up for want of room or fuel.
"""


class Unavailable(Exception):
    """Native code cannot run here. The message says why."""
