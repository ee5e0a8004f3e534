"""Inline PTX, statement by statement. `syntax` reads it, and one file for each family of instructions gives it meaning."""

from xpuify.translate.ptx.translator import INTRINSICS, MARKS, Snippet, Translator, snippet

__all__ = ["INTRINSICS", "MARKS", "Snippet", "Translator", "snippet"]
