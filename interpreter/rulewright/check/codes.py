"""What each problem's code means, read from the manual's page of codes."""

import re
from functools import cache

from attrs import frozen

from rulewright import resources

_SECTION = re.compile(r"^### `([a-z-]+)`\n(.*?)(?=^##|\Z)", re.MULTILINE | re.DOTALL)


@frozen
class Explanation:
    """A code's first sentence, its first paragraph, and all of its entry in Markdown."""

    summary: str
    description: str
    markdown: str


@cache
def explanations() -> dict[str, Explanation]:
    # The links lead to other pages of the manual, which a reader elsewhere cannot reach.
    page = re.sub(r"\[([^\]\n]+)\]\([\w#.-]+\)", r"\1", resources.CODES.read_text(encoding="utf-8"))
    found = {}
    for code, entry in _SECTION.findall(page):
        description = " ".join(entry.strip().partition("\n\n")[0].split())
        markdown = entry.strip().replace("```text", "This has the problem:\n\n```text", 1)
        found[code] = Explanation(re.split(r"(?<=\.) ", description)[0], description, markdown)
    return found
