"""Each optimisation in docs/backend.md fires on a tiny game. That the code is also right is for the lockstep tests."""

import re
import textwrap

from native.generated import checks, functions_for, loops
from rulewright.native.codes import Codebook
from rulewright.native.layout import Layout
from rulewright.native.lower.exports.writer import write_program
from support import ROOT, game_of

STATE = """
kind Colour:
    | name  | worth |
    | red   | 3     |
    | green | 1     |
    | blue  | 2     |
board Cell: grid 8 by 8
each Cell has
    owner: Player?
    lit: bool
    height: count
    paint: Colour = red
kind Pit: every (number: 1..12)
each Pit has seeds: count
state seen: list of 0..48 max 100
state at: Cell = a1
state stones: set of Cell
state found: set of Cell
state goods: bag of Colour
state trail: list of Cell max 100
state flag: bool
state digit: 0..9
state number: int
"""
SOW = "let pit = Pit[1]\nrepeat number:\n    pit = pit.next\n    pit.seeds += 1\n"
NEXT_BIT = "@llvm.cttz"  # How a loop over a set of bits finds its next item.


def indented(text, depth):
    return textwrap.indent(textwrap.dedent(text).strip("\n"), "    " * depth) + "\n"


def effect(body, rules="", has_bmi2=False):
    """The code for some statements."""
    game = game_of(f"{STATE}{indented(rules, 0)}effect subject:\n{indented(body, 1)}")
    return functions_for(game.graph, "subject", has_bmi2)[-1]


def decision(actions):
    """The code that lists each action's moves, and then the code that takes one."""
    game = game_of(f"{STATE}phase main:\n    ask p1:\n{indented(actions, 2)}")
    return functions_for(game.graph, "main", has_bmi2=True)


def test_every_optimisation_in_the_docs_has_a_test():
    section = (ROOT / "docs" / "backend.md").read_text().split("## Optimisations")[1].split("\n## ")[0]
    names = {"test_" + re.sub(r"\W", "_", name.lower()) for name in re.findall(r"^\| ([^|]+) \| `", section, re.M)}
    tests = {name for name in globals() if name.startswith("test_")}
    assert names == tests - {"test_every_optimisation_in_the_docs_has_a_test"}


# Numbers and variables


def test_range_analysis():
    assert checks(effect("number = digit * digit + 1")) == 0
    assert checks(effect("number = number * digit")) == 1


def test_branch_refinement():
    assert checks(effect("if number >= 0 and number < 5: digit = number * 2")) == 0


def test_known_bits():
    assert "ctpop" not in effect("number = count((stones & {a1, b1}) & ({c1} + (found & {c1, d1})))")


def test_table_reasoning():
    assert checks(effect("let c = at\nif c.north is not none: at = c.north")) == 0


def test_counter_bounds():
    rule = """
        rule tall():
            let n = 0
            for c in trail:
                if c.height > 2: n += 1
            return n
    """
    function = functions_for(game_of(STATE + indented(rule, 0)).graph, "tall")[-1]
    assert checks(function) == 1  # For the loop's fuel, and none for overflow.


def test_value_numbering():
    assert effect("number = (digit * 7) * (digit * 7 + number % 2)").count(", 7\n") == 1


def test_load_forwarding():
    assert effect("number = digit\nflag = digit > 3\nat.height = number").count(" = load ") == 2  # `digit` and `at`


def test_alias_regions():
    assert len(set(re.findall(r"store .*!tbaa (!\d+)", effect("number = 1\ndigit = 2")))) == 2


def test_if_conversion():
    assert "br i1" not in effect("number = digit + 1 if flag else digit * 2")


def test_conditional_moves():
    assert "br i1" not in effect("let n = 1\nif flag: n = digit\nnumber = n")


def test_merged_tests():
    code = effect("if flag and at.north.lit: number = 1")
    assert (code.count("br i1"), code.count("!unpredictable"), checks(code)) == (2, 1, 1)


def test_undivided_branches():
    assert "!unpredictable" in effect("if flag and digit > 3: number = 1")


def test_single_assignment():
    assert "alloca" not in effect("let twice = digit * 2\nnumber = twice\nat.height = twice")


def test_minimal_spills():
    def state_size(last_line):
        text = f"{STATE}phase main:\n    let kept = goods\n    ask p1:\n        action wait\n    {last_line}\n"
        return write_program(Layout(Codebook(game_of(text).graph)), False).state_size

    assert state_size("flag = true") < state_size("goods = kept")


def test_inlining():
    rule = "rule score(n: 0..9) = " + " + ".join(f"(n * {factor} + digit) % 7" for factor in range(2, 10))
    assert "call i1" not in effect("number = score(digit) + score(9 - digit)", rule)


# Collections


def test_bitsets():
    assert loops(effect("found = (found + stones) - at.neighbours")) == 0


def test_count_vectors():
    assert loops(effect("goods = (goods + goods) & {red: 2, blue: 1}")) == 0


def test_list_vectors():
    assert loops(effect("seen += [p.seeds for p in Pit] + [7]")) == 0


def test_wordwise_comparison():
    code = effect("flag = seen[digit..digit + 11] == [p.seeds for p in Pit]")
    assert loops(code) == 0 and "memmove" not in code


def test_compact_tables():
    assert "load i8, ptr" in effect("number = Colour[number % 3 + 1].worth")


def test_in_place_append():
    assert "memmove" not in effect("trail += at")


def test_single_removal():
    assert loops(effect("trail = trail - at")) < loops(effect("trail = trail - [at, at.next]")) - 1


def test_in_place_replace():
    assert "memmove" not in effect("trail[digit] = at")


# Whole sets at once


def test_masks():
    assert loops(effect("found = {c for c in stones if c.lit and not (c.owner == p1 or c == at)}")) == 0


def test_bit_planes():
    code = effect("found = {c for c in Cell if c.owner == p1}")
    assert loops(code) == 0 and "<64 x" not in code


def test_vector_comparisons():
    code = effect("found = {c for c in Cell if c.height > digit}")
    assert loops(code) == 0 and "icmp sgt <64 x i32>" in code


def test_range_masks():
    assert loops(effect("found = {c for c in Cell if c.height in 2..digit}")) == 0


def test_table_comparisons():
    assert loops(effect("found = {c for c in Cell if c.height >= c.row}")) == 0


def test_vector_sums():
    assert loops(effect("number = sum(c.height for c in stones if c.lit)")) == 0


def test_lane_tables():
    assert loops(effect("found = {c for c in stones if c.column < digit}")) == 0


def test_masks_by_value():
    assert loops(effect("found = {c for c in stones if c.paint.worth > digit}")) == 0


def test_image_by_shifts():
    assert loops(effect("found = {c.north for c in stones}")) == 0


def test_preimage_by_shifts():
    assert loops(effect("found = {c for c in Cell if any(n.lit for n in c.neighbours)}")) == 0


def test_bit_gathering():
    code = effect("number = count(n for n in 1..8 if Cell[1, n].lit)", has_bmi2=True)
    assert loops(code) == 0 and "pext" in code


def test_clause_fusion():
    assert loops(effect("found = {n for c in stones for n in c.neighbours if n.lit}")) == 0


def test_flood_fill():
    code = effect("found = region(at, stones)")
    assert loops(code) == 1 and NEXT_BIT not in code


def test_ray_masks():
    assert loops(effect("number = longest_line(at, stones)")) == 0


def test_line_vectors():
    assert "icmp eq <16 x i64>" in effect("flag = longest_line(at, stones) >= 4")


def test_lines_by_shifts():
    assert loops(effect("flag = any(longest_line(c, stones) >= 4 for c in stones)")) == 0


# Loops and moves


def test_narrowing():
    code = effect("number = sum(c.height % 5 for c in Cell if c.height % 7 == 1 and c.lit)")
    assert loops(code) == 1 and NEXT_BIT in code  # It loops over the lit cells, though that test comes second.


def test_round_robin():
    turns = "for me in Player:\n    ask me:\n        action go\n"
    rounds = (f"phase main:\n    {loop}:\n{indented(turns, 2)}" for loop in ("repeat", "while flag"))
    endless, ending = (functions_for(game_of(STATE + each).graph, "main")[-1] for each in rounds)
    assert (loops(endless), loops(ending)) == (2, 3)


def test_two_way_draws():
    def multiplications(second):
        return decision(f"action a\naction b{second}:\n    require flag")[-1].count("mul i128")

    assert multiplications("") < multiplications("(n: 1..2)")


def test_flattening():
    program = write_program(Layout(Codebook(game_of("phase main:\n    ask p1:\n        action go").graph)), False)
    heads = re.findall("^define .*", program.flat_text, re.M)
    assert [head for head in heads if "alwaysinline" not in head] == heads[-1:] != heads


def test_idle_passes():
    assert NEXT_BIT in effect("for c in Cell:\n    if c.lit: c.height = 0")


def test_slides():
    body = """
        let run: set of Cell = {}
        for c in ray(at, north):
            if c.owner: break
            run += c
        found = run
    """
    assert loops(effect(body)) == 0


def test_masked_rules():
    rule = """
        rule sees(from: Cell, toward: Direction):
            for c in ray(from, toward):
                if c.owner: return false
                if {}: return true
            return false
    """
    body = "found = {c for c in Cell if any(sees(c, d) for d in Direction)}"
    assert loops(effect(body, rule.format("c.lit"))) == 0
    assert loops(effect(body, rule.format("12 // c.height > 1"))) > 0


def test_tabulated_loops():
    assert "add <16 x i32>" in effect(SOW)
    assert "add <16 x i32>" not in effect(SOW + "    if pit.seeds > 3: break")


def test_whole_stores():
    assert "store i32" not in effect(SOW + "pit.seeds = 0")


def test_sampled_moves():
    _, phase = decision("action put(c: Cell): require not c.owner")
    assert "pdep" in phase  # It draws the nth empty cell straight from their mask.


def test_guarded_sums():
    _, phase = decision("action put(p: Pit): require p.seeds % 3 < sum(q.seeds for q in Pit if q != p)")
    assert "pdep" in phase


def test_condition_hoisting():
    listing, _ = decision("action go(a: Cell, b: Cell): require a.height % 77 == 1 and b.height % 5 == a.height")
    inner_loop = list(re.finditer(r"icmp slt i64 %\w+, 64", listing))[-1]
    assert listing.index(", 77\n") < inner_loop.start()


def test_lazy_heads():
    *_, phase = decision("action claim: require any(c.height % 77 == 1 for c in Cell)\naction wait")
    assert phase.index(", 77\n") > phase.index("mul i128")  # The test comes after the random draw.


def test_source_facts():
    action = "action take(c in {x for x in Cell if x.owner}): require c.owner.next.index + c.height % 2 > 1"
    listing, _ = decision(action)
    assert checks(listing) == 1  # For room among the offers, and none for a missing owner.
