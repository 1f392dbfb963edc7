"""The Jinja set-up that every page and generated file shares."""

from functools import cache

import jinja2


@cache
def environment(package: str) -> jinja2.Environment:
    """The templates in a package's `templates` folder. Values are escaped as HTML, except in rules files."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=jinja2.select_autoescape(disabled_extensions=["rules.jinja"], default=True),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
