"""The rules files that `new` writes to start from."""
