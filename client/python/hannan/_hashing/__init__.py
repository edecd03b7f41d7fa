"""Hashes Python values together with the code that they refer to."""
