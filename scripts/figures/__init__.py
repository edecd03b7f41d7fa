"""The figures of docs/papers.md, and the formulas that they and the tests compare with."""
