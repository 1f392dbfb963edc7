"""Shortcuts that the lowering takes where they apply. docs/backend.md lists them."""
