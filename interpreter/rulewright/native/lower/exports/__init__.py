"""The functions that Python and the kernels call. `writer.write_program` writes them all, with the rules."""
