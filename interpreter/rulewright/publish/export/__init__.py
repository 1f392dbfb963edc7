"""A prototype as image files, for a print shop or a virtual table."""
