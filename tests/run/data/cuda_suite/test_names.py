"""CUDA-only code, run by `xpuify run -m pytest`: device names, however they arrive."""
# ruff: noqa: B009, SIM202, SIM300, UP032, UP042, UP045 (these are the spellings under test)

import argparse
import dataclasses
import enum
import functools
import io
import pickle
import threading
import typing
import unittest
import zipfile
from types import SimpleNamespace

import pytest
import torch
from helpers import FIRST_GPU, GPU, LITERAL_DEVICE, TABLE, Batch, placed
from torch import nn

names = pytest.mark.parametrize("given", [GPU, FIRST_GPU, LITERAL_DEVICE, pickle.loads(b"ctorch\ndevice\n(Vcuda\ntR.")])


@names
def test_every_way_into_torch(given):
    keywords, arguments = {"device": given}, [given, torch.half]
    made = [
        torch.zeros(2, device=given),
        torch.zeros(2, **keywords),
        torch.ones(2).to(given),
        torch.ones(2).to(*arguments),
        torch.ones(2).cuda(given),
        torch.ones(2).new_zeros(1, device=given),
        torch.empty(1, device=torch.device(given)),
        functools.partial(torch.ones, device=given)(2),
        nn.Linear(2, 2, device=given).weight,
        nn.Linear(2, 2).to(given).weight,
        torch.rand(1, device=given, generator=torch.Generator(given)),
    ]
    with torch.device(given):
        made.append(torch.ones(1))
    assert all(map(placed, made))
    torch.cuda.synchronize(given)
    assert torch.cuda.memory_allocated(given) > 0


def test_moving_to_the_same_device_copies_nothing():
    x = torch.ones(1).cuda()
    assert x.to(GPU) is x and x.cuda() is x


@pytest.mark.parametrize("device", [GPU, LITERAL_DEVICE])
def test_comparisons(device):
    x = torch.ones(1, device=device)
    kind = x.device.type
    assert device == "cuda" and "cuda" == device and not device != "cuda" and device != "cpu"
    assert device in ("cpu", "cuda") and device not in ["cpu", "mps"]
    assert x.device.type == "cuda" and x.device.type in ["cuda"] and not x.device.type != "cuda"
    assert kind == device and device == x.device.type and device == LITERAL_DEVICE
    assert str(x.device) == "cuda:0" and str(x.device) == FIRST_GPU and x.device == torch.device("cuda:0")
    assert "cuda" in device and "cuda" in str(x.device) and str(x.device).startswith("cuda")
    assert device.startswith(("cuda", "mps")) and f"{device}:3".replace("cuda:", "") == "3"
    assert x.type() == "torch.cuda.FloatTensor"
    assert x.is_cuda and getattr(x, "is_cuda", False) and not x.cpu().is_cuda
    assert str(x.device)[:4] == "cuda" and str(x.device)[len("cuda:") :] == "0" and device.endswith("cuda")
    assert {"cuda": 1}.pop(x.device.type) == 1 and ["cpu", "cuda"].index(device) == 1
    unittest.TestCase().assertEqual(x.device.type, "cuda")
    match device:
        case "cuda":
            pass
        case _:
            pytest.fail("no case matched")


def kind_of(tensor):
    return tensor.device.type


@pytest.mark.parametrize("device", [GPU, LITERAL_DEVICE])
def test_tables(device):
    x, speeds = torch.ones(1, device=device), {"cuda": 2, "cpu": 1}
    for table in speeds, TABLE:
        assert table[device] == table[x.device.type] == table.get(x.device.type) == table["cuda"] == 2
        assert x.device.type in table and table.get("mps") is None
    assert TABLE[kind_of(x)] == 2
    speeds[x.device.type] += 1
    assert list(speeds.values()) == [3, 1]
    with pytest.raises(KeyError):
        {"cpu": 1}[device]


def test_other_text_is_left_alone(tmp_path):
    (tmp_path / "cuda").write_text("kept")
    assert (tmp_path / GPU).read_text() == "kept"
    assert "results/{device}".format(device=GPU) == "results/" + GPU
    assert "cuda" not in "/opt/" + "x" + "puify"


def test_options_take_the_cuda_spelling():
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cuda", choices=["cpu", "cuda"])
    parser.add_argument("--other-device", type=torch.device)
    for words in [], ["--device", GPU]:
        options = parser.parse_args([*words, "--other-device", GPU])
        assert options.device == "cuda" and options.other_device.type == "cuda"
        assert placed(torch.ones(1).to(options.device)) and placed(torch.ones(1).to(options.other_device))


def test_annotations_and_enumerations():
    class Kind(str, enum.Enum):
        ON = GPU

    @dataclasses.dataclass
    class Settings:
        device: typing.Literal["cpu", "cuda"] = "cuda"
        other: typing.Optional[torch.device] = None

    assert GPU in typing.get_args(typing.get_type_hints(Settings)["device"])
    assert placed(torch.ones(1, device=Settings().device)) and placed(torch.ones(1, device=Kind.ON))


def test_own_cuda_methods_and_flags():
    batch = Batch().cuda()
    assert SimpleNamespace(inner=batch).inner.is_cuda and SimpleNamespace(x=torch.ones(1).cuda()).x.is_cuda
    assert torch.ones(1).cuda().untyped_storage().is_cuda and not torch.ones(1).untyped_storage().is_cuda
    assert batch.is_cuda and getattr(batch, "is_cuda") and SimpleNamespace(cuda=False).cuda is False
    assert placed(torch.Tensor.cuda(torch.ones(1)))
    assert placed(nn.utils.rnn.pack_sequence([torch.ones(2)]).cuda().data)


def test_running_out_of_memory_is_recognised():
    with pytest.raises(RuntimeError) as raised:
        torch.empty(1 << 40, device="cuda")
    assert "CUDA out of memory" in str(raised.value)


def test_threads():
    made = []
    thread = threading.Thread(target=lambda: made.append(torch.ones(1).to(GPU)))
    thread.start()
    thread.join()
    assert placed(made[0])


@pytest.mark.parametrize("location", [None, GPU, {FIRST_GPU: FIRST_GPU}, lambda storage, _: storage.cuda(0)])
def test_checkpoints_saved_on_cuda(location):
    saved, retagged = io.BytesIO(), io.BytesIO()
    torch.save({"weight": torch.arange(3)}, saved)
    with zipfile.ZipFile(saved) as before, zipfile.ZipFile(retagged, "w") as after:
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(b"X\x03\0\0\0cpu", b"X\x06\0\0\0" + FIRST_GPU.encode()))
    weight = torch.load(io.BytesIO(retagged.getvalue()), map_location=location)["weight"]
    assert placed(weight) and weight.tolist() == [0, 1, 2]
    assert torch.load(io.BytesIO(retagged.getvalue()), map_location="cpu")["weight"].is_cpu


def test_a_name_that_slips_through_is_refused_by_line():
    with pytest.raises(RuntimeError, match=r"test_names.py:\d+: this asks for a CUDA device"):
        list(map(torch.ones(1).to, [GPU]))
