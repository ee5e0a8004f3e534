"""Rewritten files, checked by the programs that read them."""

import json
import os
import shutil
import subprocess
from pathlib import PurePosixPath

import pytest

from xpuify.scan import launch
from xpuify.scan.source import Source

# The same program is shipped alone and as a plug-in of Docker's client.
COMPOSE = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]

REQUESTS = [
    "runtime: nvidia",
    "gpus: all\n    volumes: [./data:/data]",
    "devices:\n      - /dev/snd\n      - nvidia.com/gpu=all",
    """environment: [A=1]
    deploy:
      resources:
        limits: {memory: 8G}
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["1"]
              capabilities: [gpu]""",
]

SCRIPT = """\
export CUDA_VISIBLE_DEVICES=${1:-0}
docker run --rm \\
    --runtime nvidia \\
    --gpus all \\
    -e CUDA_VISIBLE_DEVICES \\
    lmsysorg/sglang:latest bash -c 'python3 -m sglang.launch_server --tp 2'
"""


def ported(path, text):
    source = Source(PurePosixPath(path), text.encode())
    edits = sorted(edit for hit in launch.reader_for(source.path, b"")(source) for edit in hit.edits)
    for edit in reversed(edits):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


@pytest.mark.parametrize("request_lines", REQUESTS)
def test_compose_accepts_a_rewritten_file(tmp_path, request_lines):
    file = tmp_path / "compose.yaml"
    file.write_text(ported(file.name, f"services:\n  app:\n    image: app\n    {request_lines}\n"))
    command = [*COMPOSE, "-p", "test", "-f", file, "config", "--format", "json"]
    output = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | {"RENDER_GID": "993"})
    service = json.loads(output.stdout)["services"]["app"]
    assert "nvidia" not in output.stdout.replace(str(tmp_path), "")
    assert "gpus" not in service
    assert "/dev/dri" in json.dumps(service["devices"])
    assert service["group_add"] == ["993"]
    assert "/dev/dri/by-path" in [volume["target"] for volume in service["volumes"]]


def test_bash_accepts_a_rewritten_script_and_passes_the_right_words():
    script = ported("serve.sh", SCRIPT)
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    stand_ins = 'docker() { printf \'%s\\n\' "$ZE_AFFINITY_MASK" "$@"; }\nstat() { echo 993; }\n'
    output = subprocess.run(["bash"], input=stand_ins + script, capture_output=True, text=True, check=True)
    assert output.stdout.splitlines() == [
        *("0", "run", "--rm", "--device", "/dev/dri", "-v", "/dev/dri/by-path:/dev/dri/by-path:ro"),
        *("--group-add", "993", "-e", "ZE_AFFINITY_MASK", "lmsysorg/sglang:v0.5.22-xpu", "bash", "-c"),
        "python3 -m sglang.launch_server --tp 2 --device xpu --attention-backend intel_xpu",
    ]
