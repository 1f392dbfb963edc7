"""Runs the commands of docs/study.md again, and tells their times and whether the page still quotes them rightly.

    python tests/benchmarks/study.py [--show]

It takes some twenty minutes of processor time. `--show` prints each whole report, from which to renew the page.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import ROOT
from test_docs import BLOCK, COMMAND, is_quoted


def commands(folder):
    """Each command with its quoted output. The page's files are written as they are met."""
    for language, title, text in BLOCK.findall((ROOT / "docs" / "study.md").read_text(encoding="utf-8")):
        if title:
            (folder / title).write_text(text, encoding="utf-8")
        elif language.startswith("console"):
            yield from COMMAND.findall(text)


def main():
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    stale = False
    print("| Command | Wall time | CPU time | As quoted |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        for command, quote in commands(Path(folder)):
            wall, cpu = time.perf_counter(), sum(os.times()[2:4])
            done = subprocess.run(
                command, shell=True, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            wall, cpu = time.perf_counter() - wall, sum(os.times()[2:4]) - cpu
            right = done.returncode == 0 and is_quoted(done.stdout, quote)
            stale |= not right
            print(f"| `{command}` | {wall:.0f} s | {cpu:.0f} s | {'yes' if right else 'no'} |", flush=True)
            if "--show" in sys.argv:
                print(done.stdout, flush=True)
    sys.exit(stale)


if __name__ == "__main__":
    main()
