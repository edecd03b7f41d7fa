"""Runs one match with this process's agents and Mechanism, in process or over gRPC."""
