"""Write a board game as a short text file; play it, check it, and measure its variants."""
