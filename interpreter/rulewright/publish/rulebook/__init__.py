"""A game's rules in English, as Markdown or HTML."""
