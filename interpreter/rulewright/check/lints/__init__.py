"""Lints: searches for what is allowed, but probably not meant. Each gives warnings."""
