"""Faces, boards and the whole table as HTML and SVG, for the browser and for paper alike."""
