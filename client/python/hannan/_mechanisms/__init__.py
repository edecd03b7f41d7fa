"""Evaluates a Mechanism's functions, and derives vectors, gains and regrets from them."""
