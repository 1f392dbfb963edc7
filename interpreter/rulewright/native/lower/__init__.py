"""From a graph to a program in LLVM's language. `exports.writer.write_program` is the way in."""
