"""Choosing a move by looking ahead: one ply, or by Monte Carlo tree search with an evaluator for its leaves."""
