"""From a graph to a program in LLVM's language. `exports.write_program` is the way in."""
