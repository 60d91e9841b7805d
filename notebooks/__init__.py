"""The lessons, which `melsim lab` copies to a working folder."""
