"""A rulebook as one HTML page, with no scripts and nothing to fetch."""

from rulewright.diagnostics import series
from rulewright.publish.embedding import Embedder
from rulewright.publish.rulebook.aid import shares, type_size
from rulewright.render.text import english
from rulewright.render.text.document import Document
from rulewright.render.text.templates import environment


def to_html(document: Document) -> str:
    template = environment(__package__).get_template("rulebook.html.jinja")
    return template.render(
        document=document, entries=document.entries, english=english, series=series, embedder=Embedder(document.game)
    )


def aid_to_html(aid: Document) -> str:
    template = environment(__package__).get_template("aid.html.jinja")
    return template.render(document=aid, english=english, shares=shares, size=type_size(aid) or 6)
