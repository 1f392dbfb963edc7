"""A writer of LLVM's language that knows the range of every number, and so leaves out what it can prove."""
