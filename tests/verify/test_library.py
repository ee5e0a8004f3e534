"""The library call, with the CPU on both sides, so that these tests leave their process as it was."""

import json
import random
import sys
import time
from functools import partial
from types import ModuleType

import pytest
import safetensors.torch
import torch
from torch import nn

from xpuify import verify
from xpuify.errors import XpuifyError
from xpuify.verify import recording
from xpuify.verify.trace import Kind


@torch.library.custom_op("verify_test::scale", mutates_args=("out",))
def scale_into(x: torch.Tensor, factor: float, out: torch.Tensor) -> None:
    torch.mul(x, factor, out=out)


class Halves(nn.Linear):
    """Sums in another order, and so rounds otherwise."""

    def forward(self, x):
        return x[:, 7:] @ self.weight[:, 7:].T + x[:, :7] @ self.weight[:, :7].T + self.bias


def training(layer=nn.Linear, dtype=torch.float32, steps=3, wrong_from=None):
    def train(device):
        model = nn.Sequential(layer(16, 16), nn.ReLU(), nn.Dropout(0.1), layer(16, 4)).to(device, dtype)
        optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
        for step in range(steps):
            if step == wrong_from:
                model[3].register_forward_hook(lambda module, inputs, output: 1.01 * output)
            x = torch.randn(16, 16, dtype=dtype, device=device)
            (model(x) - x[:, :4].abs()).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()

    return train


def mismatch(program, reference, **options):
    with pytest.raises(verify.Mismatch) as caught:
        verify.check(program, reference, device="cpu", **options)
    return caught.value.outcome.first


def test_honest_half_precision_passes_over_many_steps():
    outcome = verify.check(training(Halves, torch.bfloat16, 50), training(nn.Linear, torch.bfloat16, 50), device="cpu")
    outputs = [each for each in outcome.comparison.measures if each.key[:2] == (Kind.OUTPUT, "Sequential")]
    assert len(outputs) == 50
    assert all(each.is_judged and each.error > 0 for each in outputs)


def test_one_percent_in_float32_fails_even_late_in_training():
    first = mismatch(training(Halves, steps=42, wrong_from=40), training(steps=42))
    assert (first.kind, first.operation, first.key.call) == ("value", "Sequential.3", 40)


def test_a_near_tie_that_rounding_breaks_is_no_fault():
    def choose(nudge):
        def program(device):
            scores, table = nn.Linear(1, 2), nn.Embedding(2, 8)
            scores.weight.data = torch.tensor([[1.0], [1.0 + nudge]])
            scores.bias.data.zero_()
            table(scores(torch.tensor([[3.0], [-3.0]])).argmax(-1))

        return program

    outcome = verify.check(choose(2e-7), choose(-2e-7), device="cpu")
    assert not any(each.is_judged for each in outcome.comparison.measures if each.key.name == "Embedding")


def test_a_near_tie_that_both_sides_settle_alike_hides_no_later_fault():
    def generating(fault):
        def program(device):
            model = nn.Sequential(nn.Embedding(2, 2), nn.Linear(2, 2))
            model[1].weight.data, model[1].bias.data = torch.ones(2, 2), torch.tensor([0, 4e-7])
            token = torch.tensor([0] * 8)
            for step in range(6):
                model[0].weight.data *= fault if step == 4 else 1
                token = model(token).argmax(-1)

        return program

    first = mismatch(generating(1.01), generating(1))
    assert (first.operation, first.key.call) == ("Sequential.0", 4)


def test_a_port_that_shares_nothing_with_the_reference_fails():
    first = mismatch(lambda device: {"other": torch.ones(2)}, lambda device: {"one": torch.ones(2)})
    assert (first.kind, first.message[:20]) == ("nothing-compared", "nothing was compared")


def test_ignoring_everything_compares_nothing():
    assert mismatch(training(), training(), ignore=["*"]).kind == "nothing-compared"


def test_nothing_to_record_is_an_error(tmp_path):
    with pytest.raises(XpuifyError, match="nothing was recorded"):
        verify.record(lambda device: None, tmp_path / "empty", device="cpu")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("calls", "kind"), [(299, "missing"), (301, "extra")])
def test_calls_beyond_the_samples_are_still_counted(tmp_path, calls, kind):
    def repeating(count):
        return lambda device: [nn.Tanh()(torch.ones(2)) for _ in range(count)] and None

    verify.record(repeating(300), tmp_path / "r", device="cpu", budget_mib=0.01)
    assert mismatch(repeating(calls), tmp_path / "r").kind == kind


def test_a_long_run_stays_within_the_budget_and_is_sampled_to_its_end(tmp_path):
    def run(device):
        model = nn.Linear(200, 2)
        for _ in range(3000):
            model(torch.ones(200))

    verify.record(run, tmp_path / "r", device="cpu", budget_mib=0.05)
    assert sum(file.stat().st_size for file in (tmp_path / "r").iterdir()) <= 0.05 * 2**20
    assert max(event.key.call for event in recording.load(tmp_path / "r").trace.events) >= 2048


def test_an_operator_that_fills_a_buffer_is_judged_by_what_it_wrote(tmp_path):
    def calling(factor, litter):
        return lambda device: torch.ops.verify_test.scale(torch.arange(4.0), factor, torch.full((4,), litter))

    verify.record(calling(2.0, 7.0), tmp_path / "r", device="cpu")
    stored = safetensors.torch.load_file(tmp_path / "r" / "calls.safetensors")
    assert stored["verify_test::scale/before/input[0]"].tolist() == [0, 1, 2, 3]
    assert stored["verify_test::scale/after/input[2]"].tolist() == [0, 2, 4, 6]

    verify.check(calling(2.0, torch.nan), tmp_path / "r", device="cpu")
    assert mismatch(calling(3.0, 7.0), tmp_path / "r").operation == "verify_test::scale"


def test_a_renamed_model_is_still_the_same_model():
    def using(name):
        return lambda device: type(name, (nn.Sequential,), {})(nn.Linear(3, 3))(torch.ones(3)) is None

    assert verify.check(using("NetForXpu"), using("Net"), device="cpu").comparison.judged


def test_a_function_may_be_wrapped_in_a_module_of_its_own():
    class Model(nn.Module):
        def forward(self, x, is_wrapped):
            return nn.Tanh()(x) if is_wrapped else x.tanh()

    def using(is_wrapped):
        return lambda device: Model()(torch.ones(3), is_wrapped)

    for one in True, False:
        assert verify.check(using(one), using(not one), device="cpu").comparison.replaced == ["Model.Tanh"]


def test_times_in_variables_prove_nothing_either_way():
    def program(device):
        return {"sum": torch.ones(3), "clock": torch.tensor(time.perf_counter_ns())}

    assert verify.check(program, program, device="cpu").comparison.ignored == ["result.clock"]


def test_data_that_no_seed_reaches_fails_as_such():
    def program(device):
        nn.Linear(8, 2)(torch.tensor([random.SystemRandom().random() for _ in range(8)]))

    assert mismatch(program, program).kind == "nondeterminism"


def test_autocast_on_the_cpu_gives_a_gpus_dtypes():
    def program(device):
        with torch.autocast("cpu", torch.bfloat16):
            x = nn.Linear(4, 4)(torch.ones(4))
            return [x, nn.LayerNorm(4)(x), x.softmax(0), x.sum()]

    results = verify.check(program, program, device="cpu").port.events[-1].tensors.values()
    assert [each.dtype for each in results] == ["bfloat16", "float32", "float32", "float32"]


def test_torch_is_left_as_it_was():
    def state():
        torch.manual_seed(1)
        functions = torch.compile, nn.Module._call_impl, nn.functional.scaled_dot_product_attention
        return functions, nn.functional.dropout(torch.randn(50).exponential_()).tolist()

    before = state()
    verify.check(training(), training(), device="cpu")
    assert state() == before


def test_the_report_keeps_a_projects_text_as_text_and_claims_no_gpu(tmp_path):
    def program(device):
        model = nn.Sequential()
        model.add_module("<script>|[x](y)", nn.Linear(2, 2))
        for _ in range(3):
            model(torch.ones(2))

    verify.check(program, program, device="cpu", report=tmp_path)

    data = json.loads((tmp_path / "report.json").read_text())
    assert data["verdict"] == "PASS"
    assert not any(claim["on_intel_gpu"] for claim in data["portability"].values())
    assert data["timing"]["warm_seconds"]["count"] == 2
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    assert page.count("<svg") == 2
    assert "| `Sequential.<script>\\|[x](y)` Linear |" in (tmp_path / "report.md").read_text()


@pytest.mark.filterwarnings("error:TF32 acceleration")  # This is all that a build without XPU makes of its switch.
def test_no_switch_turns_tf32_on_while_results_are_compared():
    backends, seen = torch.backends, []

    def hasty(device):
        backends.cuda.matmul.allow_tf32 = backends.mkldnn.allow_tf32 = True
        backends.mkldnn.matmul.fp32_precision = "bf16"
        torch.set_float32_matmul_precision("high")
        seen.append((backends.cuda.matmul.allow_tf32, backends.mkldnn.matmul.fp32_precision))
        return training()(device)

    verify.check(hasty, against=training(), device="cpu")
    assert set(seen) == {(False, "none")}


class Masked(nn.Module):
    def forward(self, scores, mask):
        return (scores.masked_fill(~mask, -1e9) if mask.dtype == torch.bool else scores + mask).softmax(-1)


class Causal(nn.Module):
    def __init__(self, mask):
        super().__init__()
        self.inner, self.mask = Masked(), mask

    def forward(self, scores):
        return self.inner(scores, self.mask)


def test_a_mask_in_another_form_is_judged_by_its_effect():
    def attend(mask):
        return lambda device: Causal(mask)(torch.randn(4, 4))

    reference = attend(torch.ones(4, 4).tril().bool())
    outcome = verify.check(attend(torch.full((4, 4), -1e9).triu(1)), against=reference, device="cpu")
    assert outcome.comparison.restated == ["Causal.inner"]
    with pytest.raises(verify.Mismatch, match=r"the output of `Causal\.inner`"):
        verify.check(attend(torch.full((4, 4), -1e9).triu(2)), against=reference, device="cpu")


def test_a_program_that_never_ends_is_stopped_at_the_same_step_on_both_sides(tmp_path):
    def train(device, wrong_from=None):
        evaluated = nn.Linear(2, 2)
        torch.optim.SGD(evaluated.parameters())
        for _ in range(9):  # With an optimizer about, these do not count.
            evaluated(torch.ones(2))
        training(steps=10**9, wrong_from=wrong_from)(device)

    verify.record(train, tmp_path / "ref", device="cpu", steps=4)
    outcome = verify.check(
        partial(train, wrong_from=4), against=tmp_path / "ref", device="cpu", report=tmp_path / "out"
    )
    assert (outcome.port.counts[Kind.STEP, "optimizer"], len(outcome.timed.seconds["step"])) == (4, 3)
    assert "was stopped after optimizer step 4" in (tmp_path / "out/report.md").read_text()
    with pytest.raises(verify.Mismatch, match="call 4"):
        verify.check(partial(train, wrong_from=3), against=tmp_path / "ref", device="cpu")


def test_a_build_by_xpuify_is_not_reported_as_the_substitute_that_it_displaces(project, monkeypatch):
    listing = {"mamba_ssm-2.dist-info/RECORD": "selective_scan_cuda.so,,\n"}
    root = project(listing | {"mamba_ssm-2.dist-info/xpuify-build.json": "{}"})
    built = ModuleType("selective_scan_cuda")
    built.__file__, built.fwd = str(root / "selective_scan_cuda.so"), lambda u: u.cumsum(0)
    monkeypatch.setitem(sys.modules, built.__name__, built)

    def scan(device):
        return built.fwd(torch.ones(3, device=device))

    verify.check(scan, against=scan, device="cpu", report=root / "report")
    (row,) = json.loads((root / "report/report.json").read_text())["adapted"]
    assert (row["component"], row["route"]) == ("selective_scan_cuda.fwd", "translate")
