"""What rulebooks and reports are written with: English words, documents and templates."""
