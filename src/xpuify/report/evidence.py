"""A blocker's recorded calls, in words."""

from xpuify.assess.model import Evidence, RecordedCall, RecordedTensor
from xpuify.report.text import counted


def heading(evidence: Evidence) -> str:
    where = f"on {evidence.device}" + f", at revision {evidence.revision[:12]}" * bool(evidence.revision)
    return f"Recorded {where}" + ("" if evidence.calls else ", with no call into it")


def signature(call: RecordedCall) -> str:
    given = [*map(_tensor, call.inputs), *(f"{name}={value}" for name, value in call.arguments.items())]
    return f"{call.operation}({', '.join(given)}) → {', '.join(map(_tensor, call.outputs)) or 'nothing'}"


def extent(call: RecordedCall) -> str:
    stored = f"; {counted(len(call.stored), 'whole tensor')} stored" if call.stored else ""
    return f"{counted(call.count, 'call')} of the operation{stored}"


def _tensor(tensor: RecordedTensor) -> str:
    known = tensor.least is not None and tensor.greatest is not None
    values = f" from {tensor.least:.4g} to {tensor.greatest:.4g}" if known else ""
    return f"{tensor.dtype}{list(tensor.shape)}{values}"
