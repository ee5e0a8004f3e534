"""What a compiled program printed on the reference device, on disk."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from xpuify.verify import folders

FORMAT, VERSION = "xpuify-printout", 1
_TEXT = "printed.txt"


@dataclass
class Printout:
    text: str
    again: dict[int, str]  # By number, the lines that a second run printed otherwise.
    device: str
    script: str  # The program, relative to the recording's folder.
    arguments: list[str] | None  # None if one of them looked like a secret.
    budget_mib: float


def save(printout: Printout, folder: Path) -> None:
    facts = asdict(printout)
    folders.write(folder, FORMAT, VERSION, facts, {_TEXT: facts.pop("text").encode()})


def load(folder: Path) -> Printout:
    def decoded(index: dict[str, Any]) -> Printout:
        arguments = None if index["arguments"] is None else [str(each) for each in index["arguments"]]
        text = folders.file(folder, _TEXT, index).decode()
        again = {int(number): str(line) for number, line in index["again"].items()}
        return Printout(text, again, str(index["device"]), str(index["script"]), arguments, float(index["budget_mib"]))

    return folders.read(folder, FORMAT, VERSION, decoded)
