"""What Python and native code tell each other: the numbers at the start of the workspace."""

from enum import IntEnum, auto

from rulewright.graph.flow import MAX_PASSES

FULL_FUEL = MAX_PASSES - 1

EFFORT_PER_CALL = 20_000
"""The effort that one call may spend: some milliseconds, so that Ctrl-C answers at once."""

ASKED_CHANCE = -1
ASKED_NOBODY = -2


class Stop(IntEnum):
    """Why play stopped. The first three are also the status of a game in bulk."""

    OVER = 0
    PAUSED = auto()  # at a step that it may not take
    FAILED = auto()  # an error in the rules
    GAVE_UP = auto()  # out of room or fuel
    YIELDED = auto()  # out of effort; the same call goes on from there
    ILLEGAL = auto()  # the given step is not on offer


class Control(IntEnum):
    """The control registers: 64-bit numbers at the start of the workspace."""

    STOP = 0
    GENERATOR = auto()  # its state, or a seed until it is SEEDED
    SEEDED = auto()
    RANDOM = auto()  # the next random bits
    FUEL = auto()  # left until the next step; a pass of a loop takes 1
    EFFORT = auto()  # left in this call; a step takes 1, and the fuel that led to it
    INSTRUCTIONS = auto()  # those of long stretches and loops, since this was last cleared
    DECISIONS = auto()  # that may still be taken
    CHANCES = auto()  # that may still be taken
    GIVEN = auto()  # whether the next step is the one in `Layout.chosen`
    RECORDING = auto()  # whether steps are logged
    LOGGED = auto()  # the steps in `Layout.log`
    OFFERED = auto()  # the steps in `Layout.offers`
    REVIEWING = auto()  # whether topics and scores are tallied

    # Observations
    WATCHING = auto()  # whether `Layout.heard` and `Layout.unseen` are filled in
    SAID = auto()  # the names in `Layout.said`
    OBSERVER = auto()  # the seat whose view is wanted
    ONE_NAME = auto()  # two names that change places in the texts of steps
    OTHER_NAME = auto()
    ANSWER = auto()
    TRYING = auto()  # in a trial, the `Layout.point` at which it began; else 0

    # Games or steps in bulk
    ORIGIN = auto()  # the address of the state that games start from
    INPUT = auto()  # the address of a seed or record for each
    OUTPUT = auto()  # the address of the results, column after column
    WANTED = auto()
    DONE = auto()
    MIDWAY = auto()  # whether the last call yielded within one
    MAX_DECISIONS = auto()
    MAX_CHANCES = auto()

    @property
    def offset(self) -> int:
        return 8 * self
