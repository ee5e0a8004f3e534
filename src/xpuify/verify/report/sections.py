"""The report's words, before they have a look."""

from collections.abc import Iterator

from xpuify.report.outline import Item, Line, Section, code, item, labelled, line, place, strong
from xpuify.report.text import counted
from xpuify.verify.divergence import percent
from xpuify.verify.report.facts import Data

MOST_ROWS = 200
COLUMNS = ("Operation", "At", "Device", "Dtype", "Calls", "Error", "Tolerance", "Result")


def verdict_line(data: Data) -> str:
    return f"Verification result: {data['verdict']}"


def finding(data: Data) -> str:
    if first := data["first_divergence"]:
        where = f" at {first['site']}" if first["site"] else ""
        return f"First divergence{where}: {first['message'].removesuffix('.')}."
    operations = counted(sum(row["result"] == "matches" for row in data["operations"]), "operation")
    tensors = counted(data["comparison"]["compared"], "tensor")
    return f"{tensors} from {operations} match the reference from {data['reference'].get('name')}."


def sections(data: Data) -> list[Section]:
    claims = {name.capitalize(): claim["statement"] for name, claim in data["portability"].items()}
    found = [
        Section("Portability", [*labelled(claims), *map(item, data["caveats"])]),
        Section("Divergences", list(_divergences(data))),
        Section("Comparison", list(_comparison(data))),
        Section("Repeated runs", [_repeat(data["repeat"])]),
        Section("Timing", list(_timing(data))),
        Section("Adapted components", [_adapted(row) for row in data["adapted"]] or [item("None.")]),
        Section("Where it ran", list(_places(data))),
        Section("Unsupported or unexercised", [item(note) for note in data["left_out"]]),
        Section("Environment", _environment(data)),
    ]
    return [section for section in found if section.items]


def table(data: Data) -> list[list[Line]]:
    """If the operations are too many to show, those that differ are kept."""
    rows = data["operations"]
    rows = rows if len(rows) <= MOST_ROWS else sorted(rows, key=lambda row: row["result"] != "differs")[:MOST_ROWS]
    return [
        [
            line(code(row["name"]), f" {row['type']}" * (not row["name"].endswith(row["type"]))),
            place(row["site"]),
            line(", ".join(row["devices"])),
            line(", ".join(row["dtypes"])),
            line(f"{row['calls']:,}"),
            line(_amount(row["error"])),
            line(_amount(row["tolerance"])),
            strong(row["result"]) if row["result"] == "differs" else line(row["result"]),
        ]
        for row in rows
    ]


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _amount(share: float | None) -> str:
    return "-" if share is None else percent(share)


def _divergences(data: Data) -> Iterator[Item]:
    for number, each in enumerate(data["divergences"][:5]):
        details = []
        if number == 0 and data["reproducer"]:
            details = [item(code(data["reproducer"]), " shows it alone.")]
        elif number == 0 and data["why_no_reproducer"]:
            details = [item(f"There is no reproducer: {data['why_no_reproducer']}.")]
        lead = line(strong("First, in "), code(each["operation"]), ": ") if number == 0 else []
        yield item(lead, each["message"], " at " * bool(each["site"]), place(each["site"]), details=details)
    if data["divergence_count"] > 5:
        yield item(f"{data['divergence_count'] - 5:,} more, which most likely follow from the first.")


def _comparison(data: Data) -> Iterator[Item]:
    comparison = data["comparison"]
    yield item(f"{counted(comparison['compared'], 'tensor')} compared, by relative error in the Euclidean norm.")
    if comparison["probes"]:
        yield item(f"Accumulated error was measured in {comparison['probes']} runs with noise of the size of rounding.")
    elif comparison["compared"]:
        yield item("No allowance for accumulated error was needed.")
    if (closest := comparison["closest"]) and data["verdict"] == "PASS" and closest["error"]:
        amounts = f"{_amount(closest['error'])} against {_amount(closest['tolerance'])}"
        yield item(
            "Closest to its tolerance: ", code(closest["tensor"]), " of ", code(closest["name"]), f", {amounts}."
        )


def _repeat(repeat: Data | None) -> Item:
    if not repeat:
        return item("Not compared, since the port crashed.")
    if not repeat["differing"]:
        return item(f"A second run gave exactly the same results, in {counted(repeat['compared'], 'tensor')}.")
    extent = f"{repeat['differing']:,} of {repeat['compared']:,} tensors, by at most {percent(repeat['largest'])}"
    return item(f"A second run differed in {extent}. The first is {repeat['first']}.")


def _timing(data: Data) -> Iterator[Item]:
    if not (timing := data["timing"]):
        yield item("Not timed: timing comes only after correctness.")
        return
    if data["port"]["device"] == "rehearsal":
        yield item("These are times of the rehearsal device, and say nothing of a GPU.")
    if timing["setup_seconds"] is not None:
        yield item(f"Set-up, to the end of the first iteration: {duration(timing['setup_seconds'])}.")
    if warm := timing["warm_seconds"]:
        middle = f"the middle half of {warm['count']:,} lie from {duration(warm['low'])} to {duration(warm['high'])}"
        yield item(f"Warm: {duration(warm['median'])} for each {timing['unit']}; {middle}.")
    else:
        yield item("No warm cost: nothing is repeated.")
    for name, ratio in timing["ratios_to_native"].items():
        spread = f"{ratio['low']:.2f} to {ratio['high']:.2f}"
        yield item(f"Ratio to native PyTorch, {name}: {ratio['median']:.2f} times its time ({spread}).")
    if not timing["ratios_to_native"]:
        yield item("No ratio to native PyTorch: `--native SCRIPT` names a plain version to time beside the port.")


def _adapted(row: Data) -> Item:
    return item(code(row["component"]), ": ", strong(row["route"]), f", {row['detail'].removesuffix('.')}.")


def _places(data: Data) -> Iterator[Item]:
    devices = sorted({device for row in data["operations"] for device in row["devices"]})
    for device in devices:
        count = sum(device in row["devices"] for row in data["operations"])
        yield item(code(device), f" holds the results of {counted(count, 'operation')}.")
    for each in data["fallbacks"]:
        times = f" ({counted(each['count'], 'time')}, at "
        yield item(code(each["operation"]), f" {each['detail']}", times, place(each["site"]), ")")


def _environment(data: Data) -> list[Item]:
    def side(facts: Data) -> str:
        versions = [
            f"{name} {facts[name]}" for name in ("torch", "cuda", "driver", "python", "xpuify") if name in facts
        ]
        return ", ".join([facts.get("name", "unknown"), *versions])

    return labelled(
        {
            "Program": code(data["program"]["name"]),
            "Revision": code(data["program"]["revision"]) or "not in a git repository",
            "Revision of the reference": code(data["reference"]["revision"]),
            "Reference": side(data["reference"]),
            "Port": side(data["port"]),
        }
    )
