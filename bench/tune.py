"""What `xpuify tune` gains, measured afresh with the stored choices on and off. It uses a store of its own.

python bench/tune.py [KERNEL ...]            the kernels of translate_kernels, in rehearsal unless XPUIFY_DEVICE=xpu
python bench/tune.py planted [KERNEL ...]    the same, with a bad variant planted as the default
python bench/tune.py launch                  bench/launch.py, with a choice stored for its kernel
python bench/tune.py tiles                   the Triton substitutes on a GPU, starting from another vendor's tiles
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from xpuify import tunings

HERE = Path(__file__).with_suffix("")
XPUIFY = [sys.executable, "-m", "xpuify"]
KERNELS = """saxpy matmul tiled_matmul transpose stencil convolution tree_reduction warp_dot histogram nbody softplus
permute mandelbrot""".split()  # noqa: SIM905
PLANTED = "specialise=no unroll=1 width={}".format(16 if os.environ.get("XPUIFY_DEVICE") == "xpu" else 4)
LAUNCHES, TURNS, NOISE = 20, 5, 1.1


def least_times(program, names, settings, rounded):
    """For each of the settings, each kernel's least time. The settings take turns, and the first two must agree."""
    least, results = [dict.fromkeys(names, 1e9) for _ in settings], set()
    for _ in range(TURNS):
        for times, variables in zip(least, settings, strict=True):
            command = [program, str(LAUNCHES), *names]
            output = subprocess.check_output(command, env=os.environ | variables, text=True)
            for name, seconds, checksum, total in map(str.split, output.splitlines()):
                times[name] = min(times[name], float(seconds))
                if variables in settings[:2]:
                    results.add((name, total if name in rounded else checksum))
    if len(results) != len(names):
        sys.exit(f"the results differ: {sorted(results)}")
    return least


def kernels(folder, names, planted):
    program, report = folder / "kernels", folder / "report.json"
    subprocess.run([*XPUIFY, "cc", "-O2", HERE / "main.cu", "-o", program], check=True)
    # The runtime specialises at the ninth launch, as it would sooner or later in a long run.
    os.environ["XPUIFY_SPECIALISE"] = "now"
    default = {"XPUIFY_VARIANT": planted}
    command = [*XPUIFY, "tune", f"--top={len(names)}", f"--json={report}", program, str(LAUNCHES), *names]
    subprocess.run(command, env=os.environ | default, check=True, capture_output=True)
    findings = json.loads(report.read_text())["findings"]
    outcomes = {each["name"]: each["outcome"] for each in findings}
    rounded = {each["name"] for each in findings if each["rounding"]}

    settings = [default | {"XPUIFY_TUNED": "0"}, default, *[{"XPUIFY_TUNED": "0"}] * bool(planted)]
    untuned, tuned, *unplanted = least_times(program, names, settings, rounded)
    print(f"{'':16}{'default, ms':>12}{'speed-up':>10}{'claimed':>9}{'to unplanted' if planted else '':>14}  choice")
    for name in names:
        outcome = outcomes[name]
        choice = outcome["winner"] if outcome["winner"] != outcome["default"] else "the default"
        figures = f"{untuned[name] * 1e3:12.2f}{untuned[name] / tuned[name]:10.2f}{outcome['speedup']:9.2f}"
        print(f"{name:16}{figures}{f'{unplanted[0][name] / tuned[name]:.2f}' if planted else '':>14}  {choice}")
    gains = [untuned[name] / tuned[name] for name in names]
    print(f"geometric mean {geometric_mean(gains):.2f}, least {min(gains):.2f} (target: at least {1 / NOISE:.2f})")


def tuned_launch(folder):
    launch = runpy.run_path(str(HERE.with_name("launch.py")))
    subprocess.run([*XPUIFY, "tune", *launch["build"](folder), "1"], check=True, capture_output=True)
    tunings.update([each._replace(choice="specialise=no unroll=auto") for each in tunings.load()])
    launch["main"]()


def main(words):
    os.environ.setdefault("XPUIFY_DEVICE", "rehearsal")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XPUIFY_DATA_DIR"] = folder
        if words == ["tiles"]:
            subprocess.run([sys.executable, HERE / "tiles.py"], check=True)
        elif words == ["launch"]:
            tuned_launch(Path(folder))
        else:
            names = [name for name in KERNELS if name in words] or KERNELS
            kernels(Path(folder), names, PLANTED if "planted" in words else "")


if __name__ == "__main__":
    main(sys.argv[1:])
