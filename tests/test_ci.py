"""The checks cannot pass by not running, and do not depend on how they were started."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

SKIPPING = {
    "test_at_collection.py": "import pytest\npytest.importorskip('no_such_module')",
    "test_by_mark.py": "import pytest\n@pytest.mark.skipif(True, reason='marked')\ndef test(): pass",
    "test_while_running.py": "import pytest\ndef test(): pytest.skip('running')",
}
INTERRUPTING = """
import signal, subprocess, sys, pytest
def test():
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    assert subprocess.run([sys.executable, "-c", "import signal; signal.raise_signal(signal.SIGINT)"]).returncode
"""

posix = pytest.mark.skipif(os.name != "posix", reason="needs a shell")


def run_pytest(folder, files, ci="", before=()):
    shutil.copy(ROOT / "tests" / "conftest.py", folder)
    for name, text in files.items():
        (folder / name).write_text(text)
    command = [*before, sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    environment = os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("ci", "status", "summary"), [("", 0, "3 skipped"), ("true", 1, "1 failed, 2 errors")])
def test_a_skip_fails_in_ci_alone(tmp_path, ci, status, summary):
    done = run_pytest(tmp_path, SKIPPING, ci)
    assert done.returncode == status and done.stdout.splitlines()[-1].startswith(summary), done.stdout


@posix
def test_a_test_can_interrupt_where_sigint_was_ignored(tmp_path):
    done = run_pytest(tmp_path, {"test_it.py": INTERRUPTING}, before=["sh", "-c", "trap '' INT; exec \"$@\"", "sh"])
    assert done.returncode == 0, done.stdout


@posix
@pytest.mark.parametrize("failing", [None, "bin/apt-get", ".venv/bin/mypy", ".venv/bin/rulewright"])
def test_the_script_fails_if_a_step_in_the_background_does(tmp_path, failing):
    """It runs in a folder of stand-ins, with no Chromium on its PATH."""
    scripts = {"bin/apt-get": "", "bin/id": "echo 0", "bin/python3": ""}
    scripts |= {f".venv/bin/{name}": "" for name in ("pip", "ruff", "mypy", "lint-imports", "rulewright")}
    scripts[".venv/bin/pytest"] = 'echo "tested with CI=$CI"'
    scripts |= {failing: '[ "$1" = fmt ]'} if failing else {}  # `rulewright fmt` runs in the foreground.
    for name, text in scripts.items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
    for name in ("bash", "dirname", "env", "grep"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    shutil.copy(ROOT / "README.md", tmp_path)
    done = subprocess.run([tmp_path / ".ci" / "run"], env={"PATH": tmp_path / "bin"}, capture_output=True, text=True)
    assert done.returncode == bool(failing), done.stderr
    assert done.stdout == ("" if failing == "bin/apt-get" else "tested with CI=true\n")
