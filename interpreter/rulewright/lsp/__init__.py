"""The language server. Only `server` knows the protocol's connection; the rest answers questions about text."""
