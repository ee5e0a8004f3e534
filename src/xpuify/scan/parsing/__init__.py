"""The syntax that launch files and dependency lists share: words, commands, and documents of nested settings.

Parsers work on a masked copy of the text: ASCII, and of the same length, so that every index is a byte offset.
"""
