"""Redirecting the cells of IPython and Jupyter."""

import ast
from typing import Any

from xpuify.run import ledger
from xpuify.run.ledger import summary
from xpuify.run.redirect import cache, selection
from xpuify.run.settings import Settings


def attach(shell: Any) -> None:
    """Give the shell redirected trees, while its history and its tracebacks keep each cell as it was typed."""
    compiler, parse = shell.compile, shell.compile.ast_parse
    if "ast_parse" in vars(compiler):
        return

    def redirecting(source: str, filename: str = "<unknown>", symbol: str = "exec") -> ast.AST:
        from xpuify.run.redirect.rewrite import rewritten

        tree: ast.AST = parse(source, filename, symbol)
        if symbol != "exec" or not selection.may_matter(source.encode(errors="replace")):
            return tree
        name = "<cell>" if filename == "<unknown>" else filename  # A magic's code has none.
        result = rewritten(source.encode(), name)
        cache.serve(name, result.edited, result.notes)
        return result.tree or tree

    def xpuify(line: str) -> None:
        """Print the ledger so far."""
        print(*summary.as_lines(summary.as_data(ledger.entries(), Settings.inherited())), sep="\n")

    compiler.ast_parse = redirecting
    shell.register_magic_function(xpuify)
