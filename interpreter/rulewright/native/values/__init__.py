"""The game's values in generated code: each way to hold a collection, and the operations on them."""
