"""Panels: controls in, views out. They compute nothing themselves."""
