import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Loaded games are many small objects that live long, so searching them often for garbage only slows the run.
gc.set_threshold(50_000)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tests, and the docs' slow commands")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skip_in_ci((yield))


def _no_skip_in_ci(report):
    """CI has everything installed, so a skip there means that something went untested unnoticed."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        file, line, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{file}:{line}: with CI=true, a skip is a failure. {reason}"
    return report


@pytest.fixture(autouse=True, scope="session")
def _interruptible():
    """A script's background job ignores SIGINT, and so would each program that a test starts and then interrupts."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture(autouse=True, scope="session")
def _own_folders(tmp_path_factory):
    """No test touches the user's cache or saved games. Workers share one cache, so each game compiles once."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RULEWRIGHT_CACHE_DIR", str(shared / "cache"))
        patch.setenv("RULEWRIGHT_STATE_DIR", str(base / "state"))
        yield


@pytest.fixture(autouse=True, scope="session")
def _poisoned_memory():
    """A kernel that used memory after it was freed would otherwise find what it expects there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rulewright.native.kernels.heap.Heap.poisons", True)
        yield


@pytest.fixture(autouse=True, scope="session")
def _brief_training():
    """The bot `learned` gets a moment for each game, which is enough for the tiny ones that it is tested on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rulewright.bots.learning.training.SECONDS", 0.3)
        yield
