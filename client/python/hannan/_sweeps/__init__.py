"""Sweeps and studies: parameter grids, their execution, storage, tables and reports."""
