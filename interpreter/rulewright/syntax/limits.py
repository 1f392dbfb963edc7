"""How much one file may hold. Each limit is far above any real game's needs, and keeps a hostile file cheap."""

from rulewright.diagnostics import Problem, Span

MAX_BYTES = 4_000_000
# A workbook may hold pictures, which are not unpacked. Its cells count from A1 to the last filled row and column.
MAX_WORKBOOK_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 20_000_000
MAX_WORKBOOK_CELLS = 500_000
MAX_TOKENS = 500_000
MAX_PROBLEMS = 50
MAX_NAME_LENGTH = 200
# The magnitude of the lowest 32-bit number, which is written with a minus in front.
MAX_NUMBER = 2**31
# Every later pass recurses over the tree, within Python's stack.
MAX_BLOCK_DEPTH = 30
MAX_EXPRESSION_DEPTH = 80


class LimitExceeded(Exception):
    """Raised to stop reading a file, with its last problem."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def too_many_tokens(span: Span) -> LimitExceeded:
    message = f"this file has more than {MAX_TOKENS:,} words, symbols and cells"
    return LimitExceeded(Problem("too-large", message, span, "the limit is reached here; split the file"))
