"""Rewriting modules as they load: `port`'s edits first, then what only a run can supply.

`hooks`, `selection` and `cache` serve every start. The rest, and the scanner, load only for a file not seen before.
"""
