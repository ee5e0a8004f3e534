import contextlib
import tomllib

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify.scan.source import Unreadable

PROGRAMS = ["docker run", "nvidia-docker run", "apptainer exec", "vllm serve m", "sglang serve", "pip install", "./a"]
ARGUMENTS = [
    *("--gpus all", "--gpus device=1", "--runtime=nvidia", "--nv", "-e CUDA_VISIBLE_DEVICES=0", "--device cuda"),
    *("--attention-backend fa3", "-tp 2", "triton", "nvidia-cudnn-cu12", "é", "$A", "vllm/vllm-openai:v0.28.0"),
    *("-i https://download.pytorch.org/whl/cu126", "torch==2.8.0+cu126", "--backend=nccl"),
]
commands = st.builds(
    lambda prefix, program, arguments, gap: gap.join([*prefix, program, *arguments]),
    st.lists(st.sampled_from(["CUDA_VISIBLE_DEVICES=0", "sudo", "NCCL_DEBUG=INFO"]), max_size=2),
    st.sampled_from(PROGRAMS),
    st.lists(st.sampled_from(ARGUMENTS), max_size=5),
    st.sampled_from([" ", " \\\n  "]),
)
reservation = {"driver": "nvidia", "capabilities": ["gpu"]}
services = st.fixed_dictionaries(
    {"image": st.sampled_from(["app", "vllm/vllm-openai:v0.28.0"])},
    optional={
        "runtime": st.just("nvidia"),
        "gpus": st.just("all"),
        "volumes": st.sampled_from([[], ["./a:/a"]]),
        "devices": st.sampled_from([["nvidia.com/gpu=0"], ["/dev/snd", "/dev/nvidia0"]]),
        "environment": st.sampled_from([{"CUDA_VISIBLE_DEVICES": "0"}, {"A": "1"}, ["DEVICE=cuda"]]),
        "command": st.one_of(commands, commands.map(lambda command: command.replace("\\", "").split())),
        "deploy": st.sampled_from([reservation, reservation | {"device_ids": ["1"]}]).map(
            lambda device: {"resources": {"reservations": {"devices": [device]}}}
        ),
    },
)


@given(st.lists(commands, max_size=3), st.sampled_from([("a.sh", ""), ("Dockerfile", "RUN ")]))
@settings(max_examples=150)
def test_porting_a_script_twice_changes_nothing(scan, lines, kind):
    path, verb = kind
    once = scan(path, "".join(f"# note {line.split()[0]}\n{verb}{line}\n" for line in lines)).ported
    assert scan(path, once).ported == once
    assert once.count("# note") == len(lines)


@given(services, st.sampled_from([None, False, True]), st.booleans())
@settings(max_examples=150)
def test_a_ported_service_is_yaml_and_keeps_the_rest(scan, service, flow, sort):
    text = yaml.dump({"services": {"a": service, "b": {"image": "b"}}}, default_flow_style=flow, sort_keys=sort)
    once = scan("compose.yaml", text).ported
    ported = yaml.safe_load(once)["services"]
    assert scan("compose.yaml", once).ported == once
    assert ported["b"] == {"image": "b"}
    assert set(service.get("volumes", [])) <= set(ported["a"].get("volumes", []))
    assert type(ported["a"].get("command")) is type(service.get("command"))


@given(
    st.lists(st.sampled_from(["a", "triton", "nvidia-cublas-cu12>=1", "apex"])),
    st.sampled_from([", ", ",", ",\n  ", ",  # a\n"]),
    st.sampled_from(["", "\n"]),
)
def test_only_needless_requirements_go(scan, listed, gap, edge):
    text = f"[project]\ndependencies = [{edge}{gap.join(map(repr, listed))}{edge}]\n"
    ported = tomllib.loads(scan("pyproject.toml", text).ported)
    assert ported["project"]["dependencies"] == [each for each in listed if each in ("a", "apex")]


@given(
    st.lists(st.sampled_from([*PROGRAMS, *ARGUMENTS, *" \n:-=[]{}\"'\\$(#&*|", "FROM ", "ENV ", "<<", "run: "])),
    st.sampled_from(
        ["a.sh", "Dockerfile", "a.yaml", "a.json", "pyproject.toml", "setup.cfg", "a.bat", "reqs.txt", "bake.hcl"]
    ),
)
@settings(max_examples=300)
def test_any_text_is_read_or_refused(scan, pieces, path):
    text = " ".join(pieces)
    with contextlib.suppress(Unreadable):
        scanned = scan(path, text)
        assert all(0 <= fact.start <= fact.end <= len(text.encode()) for fact in scanned.facts)
        assert scanned.hits or scanned.ported == text
