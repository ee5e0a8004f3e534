"""Hiding tokens, keys and passwords in the lines that a report quotes. When in doubt, a value is hidden."""

import re

MASK = "***"

_URL_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^\s/\"']{1,512}(?=@)")

# Tokens that their issuer marks with a prefix, so that they can be told wherever they stand.
_MARKED_TOKEN = re.compile(
    r"""(?<![\w-])(?:
        (?:hf|gh[pousr]|gsk|r8|npm|[sr]k_live|[sr]k_test)_[A-Za-z0-9]{20,}
      | (?:nvapi-|sk-|glpat-|xox[abeprs]-|pypi-AgE|github_pat_|dckr_pat_|wandb_v1_|AIza)[\w-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | eyJ[\w-]{8,}\.[\w.-]{8,}
    )""",
    re.VERBOSE,
)
_PRIVATE_KEY = re.compile(r"(?<=PRIVATE KEY-----)[^\"']+")

_SECRET_NAME = r"""(?:
    (?i:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|secret|private|auth|license)[_-]?key)
  | (?:TOKEN|SECRET|PASSWORD|API_KEY)_(?!ID|FILE|PATH)[A-Z0-9_]{1,30}
  | (?:\b|_)(?:KEY|PASS) | _PWD | _PAT | (?<=[?&])(?:key|sig)
)"""
_VALUE = r"""(?P<value> [bf]?"(?:[^"\\]|\\.)*"? | [bf]?'[^']*'? | \\"[^"]*"? | [^\s"'&;]+ )"""

# What comes before a secret value.
_LEADS = (
    rf"""{_SECRET_NAME} (?:\\?["']\]?)? (?::\s*[\w\[\]|\ ]{{1,30}}(?=\s=))? \s*+ (?:[:?]?=(?!=)|:(?!:)) \s*+ """,
    rf"""(?:getenv|get|setdefault|putenv|setenv)\(["']\w{{0,60}}{_SECRET_NAME}["'],\s*+(?=["'])""",
    rf"""(?:--|\bENV\s+|\bsetenv\s+)[\w-]{{0,60}}{_SECRET_NAME} (?:\s++(?!-)|["'],\s*+(?=["']))""",
    r"""\b(?:Bearer|(?i:authorization)["']?:\s*["']?(?:Basic|[Tt]oken))\s++""",
    r"""\b(?:login\b.{0,200}?\s-p|sshpass\s+-p|curl\b.{0,200}?\s(?:-u|--user)|wandb\s+login)\s++(?!-)""",
    r"""\blogin\((?:key\s*=\s*)?(?=["'])""",
)
_NAMED_VALUES = [re.compile(lead + _VALUE, re.VERBOSE) for lead in _LEADS]

# A value that only says where the secret is kept, or that is plainly none.
_HARMLESS = re.compile(
    r"""["']?(?: \$\{?\w+\}?(?:["',)]|$) | \$\( | \$?\{\{ | \{\w+\} | [<\[]\S*[>\]]["']?$ | ["']$ )
      | [A-Za-z_][\w.]*[(\[] | (?:self|args|config|cfg|settings|os)\. | (?:None|True|False|null|true|false|str)\b""",
    re.VERBOSE,
)
_WORTH_A_LOOK = re.compile("token|secret|pass|credential|key|_pwd|_pat|sig=|bearer|authorization|login|curl")


def masked(line: str) -> str:
    line = _MARKED_TOKEN.sub(MASK, _URL_CREDENTIALS.sub(MASK, line))
    if _WORTH_A_LOOK.search(line.lower()):
        line = _PRIVATE_KEY.sub(MASK, line)
        for pattern in _NAMED_VALUES:
            line = pattern.sub(_without_value, line)
    return line


def _without_value(match: re.Match[str]) -> str:
    lead, value = match[0].removesuffix(match["value"]), match["value"]
    if _HARMLESS.match(value):
        return match[0]
    if value[0] in "\"'":
        return f"{lead}{value[0]}{MASK}{value[0]}"
    return lead + MASK + value[len(value.rstrip(",)]}\\")) :]
