import pytest

from rulewright.syntax import grammar


@pytest.fixture(scope="session", autouse=True)
def parser_with_scratch_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RULEWRIGHT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        grammar.parser()
