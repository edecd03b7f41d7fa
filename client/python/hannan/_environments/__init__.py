"""The code that hannan.gymnasium and hannan.pettingzoo share."""
