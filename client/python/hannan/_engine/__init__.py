"""Calls the C++ engine, through its shared library or the `hannan` program."""
