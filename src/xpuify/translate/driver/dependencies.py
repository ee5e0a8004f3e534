"""The make rules that say which files a compilation read."""

import re


def prerequisites(rules: str) -> list[str]:
    """Those of the first rule, as make spells them."""
    rule = rules.replace("\\\n", " ").partition("\n")[0]
    return re.findall(r"(?:\\.|\S)+", rule.partition(": ")[2])


def merged(host: str, device: str, phony: bool) -> str:
    """The host pass's rules, with the headers that only the device pass includes."""
    known = set(prerequisites(host))
    more = [file for file in prerequisites(device) if file not in known]
    first, *others = re.split(r"(?<!\\)\n", host, maxsplit=1)
    targets = [f"{file}:\n" for file in more if phony]
    return "".join([" \\\n  ".join([first, *more]), "\n", *others, *targets])
