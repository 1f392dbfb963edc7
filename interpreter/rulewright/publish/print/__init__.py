"""A paper prototype: what is in the box, each piece at its true size, and the pages to cut them from."""
