"""Inline PTX, statement by statement. `syntax` reads it, and each family of instructions has its file."""

from xpuify.translate.ptx.translator import INTRINSICS, MARKS, Snippet, Translator, snippet

__all__ = ["INTRINSICS", "MARKS", "Snippet", "Translator", "snippet"]
