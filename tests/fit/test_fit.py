import http.server
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from xpuify.catalog.gpus import gpu, gpus
from xpuify.cli import main
from xpuify.errors import InputError
from xpuify.fit.advice import advise
from xpuify.fit.config import Config
from xpuify.fit.memory import GIB, Plan, estimate, tensor_parallel_size
from xpuify.fit.model import ARCHITECTURES, describe
from xpuify.fit.quantization import of_checkpoint

# The shape of Llama 3.1 8B, which is published as having 8,030,261,248 parameters.
LLAMA = {
    "model_type": "llama",
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
    "max_position_embeddings": 131072,
}
SLIDING = LLAMA | {"model_type": "mistral", "sliding_window": 1024}
SPARSE = LLAMA | {"model_type": "mixtral", "vocab_size": 32000, "num_local_experts": 8, "num_experts_per_tok": 2}
HYBRID = LLAMA | {
    "model_type": "qwen3_5_text",
    "linear_conv_kernel_dim": 4,
    "linear_key_head_dim": 128,
    "linear_value_head_dim": 128,
    "linear_num_key_heads": 16,
    "linear_num_value_heads": 32,
}
B580 = Plan(gpu("b580"))
BYTES_PER_TOKEN = 2 * 8 * 128 * 2 * 32


def memory(fields, **changes):
    return estimate(describe(Config(fields)), replace(B580, **changes))


@pytest.fixture
def fit(tmp_path, capsys):
    def run(content, *arguments):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (tmp_path / "config.json").write_bytes(data)
        status = main(["fit", str(tmp_path), "--gpu", "b580", *arguments])
        return status, *capsys.readouterr()

    return run


def test_each_term_follows_its_formula():
    found = memory(LLAMA)
    assert found.weights == 8_030_261_248 * 2
    assert found.kv_cache == BYTES_PER_TOKEN * 4096
    assert found.activations == 2048 * 4 * 14336 * 2
    assert (found.recurrent_state, found.overhead) == (0, GIB)
    assert found.usable == pytest.approx(12 * GIB * 0.85 * 0.946)
    assert not found.fits


def test_other_engines_hold_activations_for_the_whole_context():
    found = memory(LLAMA, engine="sglang", requests=3)
    assert found.activations == 2 * 3 * 4096 * 4096 * 2 + GIB // 2
    assert (found.overhead, found.usable) == pytest.approx((1.5 * GIB, 12 * GIB * 0.85))


def test_embeddings_and_head_stay_in_16_bits():
    embeddings = 2 * 128256 * 4096
    found = memory(LLAMA, quantization="int4")
    assert found.weights == pytest.approx((8_030_261_248 - embeddings) * 0.55 + embeddings * 2, rel=1e-4)
    assert found.overhead == pytest.approx(1.15 * GIB)
    assert found.fits


@pytest.mark.parametrize(("engine", "tokens"), [("vllm", 1024 - 1 + 4096), ("torch", 1024), ("sglang", 0.8 * 20_000)])
def test_a_sliding_window_caps_the_cache(engine, tokens):
    assert memory(SLIDING, engine=engine, context=20_000).kv_cache == BYTES_PER_TOKEN * tokens


def test_vllm_doubles_a_hybrid_models_state():
    state = 24 * (8192 * 3 + 32 * 128 * 128) * 2
    assert memory(HYBRID, engine="torch", requests=5).recurrent_state == 5 * state
    assert memory(HYBRID).recurrent_state == 2 * state


def test_only_the_chosen_experts_are_active():
    model = describe(Config(SPARSE))
    assert (round(model.parameters, -8), round(model.active_parameters, -8)) == (46.7e9, 12.9e9)


def test_the_cache_is_copied_once_devices_outnumber_its_heads():
    assert [memory(LLAMA, cards=n).kv_cache * min(n, 8) for n in (2, 8, 16)] == [memory(LLAMA).kv_cache] * 3


def test_devices_must_divide_the_heads():
    model = describe(Config(LLAMA))
    assert tensor_parallel_size(model, replace(B580, cards=3)) == 2
    assert tensor_parallel_size(model, Plan(gpu("max1550"))) == 2


@hypothesis_settings(max_examples=25)
@given(
    fields=st.sampled_from([LLAMA, SLIDING, SPARSE, HYBRID]),
    card=st.sampled_from(list(gpus().values())),
    engine=st.sampled_from(["vllm", "sglang", "torch"]),
    context=st.integers(1, 131072),
    requests=st.integers(1, 64),
)
def test_every_option_fits_and_one_step_further_does_not(fields, card, engine, context, requests):
    model, plan = describe(Config(fields)), Plan(card, engine=engine, context=context, requests=requests)
    for option in advise(model, plan).options:

        def fits(option=option, **changes):
            return estimate(model, replace(plan, quantization=option.quantization, **changes)).fits

        assert not option.longest_context or fits(context=option.longest_context)
        assert option.longest_context + 256 > 131072 or not fits(context=option.longest_context + 256)
        assert not option.most_requests or fits(requests=option.most_requests)
        assert option.most_requests == 1024 or not fits(requests=option.most_requests + 1)
        assert not option.fewest_cards or fits(cards=option.fewest_cards)
        assert option.fewest_cards <= 1 or not fits(cards=option.fewest_cards - 1)


def _compressed(**weights):
    return {"quant_method": "compressed-tensors", "config_groups": {"group_0": {"weights": weights}}}


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (None, "bf16"),
        ({"quant_method": "awq", "bits": 4}, "int4"),
        ({"quant_method": "gptq", "bits": 8}, "int8"),
        ({"quant_method": "fp8"}, "fp8"),
        ({"quant_method": "mxfp4"}, "mxfp4"),
        ({"quant_method": "modelopt", "quant_algo": "NVFP4"}, "nvfp4"),
        ({"quant_method": "bitsandbytes", "load_in_4bit": True}, "int4"),
        (_compressed(num_bits=4, type="int"), "int4"),
        (_compressed(num_bits=8, type="float"), "fp8"),
        (_compressed(num_bits=4, type="float", group_size=16), "nvfp4"),
    ],
)
def test_a_checkpoint_names_its_quantization(settings, name):
    assert of_checkpoint(Config({"quantization_config": settings})) == name


def test_it_says_what_to_change(fit):
    status, out, _ = fit(LLAMA)
    assert (status, out.split(":")[0]) == (0, "Does not fit")
    assert "Quantize to int4" in out and "Use 2 cards." in out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_from_a_file_in_any_usual_encoding(fit, encoding):
    _, out, _ = fit(json.dumps(LLAMA, indent=2).replace("\n", "\r\n").encode(encoding), "--json", "--cards", "2")
    report = json.loads(out)
    assert (report["fits"], report["parameters"], report["plan"]["tensor_parallel_size"]) == (True, 8_030_261_248, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LLAMA | {"model_type": "t5"}, "'t5' is not known"),
        ({"_class_name": "UNet2DConditionModel"}, "no model_type"),
        ({"model_type": "llama"}, "lacks 'vocab_size'"),
        (LLAMA | {"num_attention_heads": 0}, "'num_attention_heads' as 0"),
        (LLAMA | {"num_hidden_layers": 10**9}, "at most 10000"),
        (LLAMA | {"layer_types": ["chunked_attention"] * 32}, "'chunked_attention' are not known"),
        (LLAMA | {"quantization_config": {"quant_method": "aqlm"}}, "--quantization"),
        (b"\x89weights", "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        (b"[]", "no JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_it_declines_what_it_cannot_size(fit, content, cause):
    status, out, err = fit(content)
    assert (status, out) == (2, "")
    assert cause in err


@hypothesis_settings(max_examples=150)
@given(st.data())
def test_any_value_in_any_field_is_sized_or_declined(data):
    fields = data.draw(st.sampled_from([SLIDING, SPARSE, HYBRID]))
    name = data.draw(st.sampled_from([*fields, "layer_types", "head_dim", "tie_word_embeddings"]))
    value = data.draw(st.sampled_from([None, True, -1, 0, 1, 7, 2.5, 10**30, "", "auto", [], [[]], {}, {"a": 1}]))
    try:
        assert memory(fields | {name: value}, cards=2).weights > 0
    except InputError as error:
        assert ";" in str(error)


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        known = self.path.startswith("/acme/llama/")
        self.body = json.dumps(LLAMA).encode() if known else b""
        self.send_response(200 if known else 404)
        found = {"ETag": '"1"', "X-Repo-Commit": "0" * 40} if known else {"X-Error-Code": "RepoNotFound"}
        for name, value in {**found, "Content-Length": len(self.body)}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body)

    def log_message(self, *arguments):
        pass


def test_a_hub_name_is_fetched_without_importing_torch(tmp_path):
    script = """
import sys
from xpuify.cli import main
statuses = [main(["fit", name, "--gpu", "b70"]) for name in ("acme/llama", "acme/absent")]
assert statuses == [0, 2] and "torch" not in sys.modules
"""
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        local = {name: value for name, value in os.environ.items() if "proxy" not in name.lower() and "HF_" not in name}
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", script], env=local | hub, capture_output=True, text=True)
        server.shutdown()
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Fits: acme/llama on Intel Arc Pro B70")
    assert "acme/absent is no local path, nor a model on the hub" in done.stderr


def test_the_manual_lists_every_architecture_and_shows_real_output(fit, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "fit.md").read_text(encoding="utf-8")
    assert [name for name in ARCHITECTURES if f"`{name}`" not in manual and not name.endswith("_text")] == []
    assert fit(LLAMA)[1].replace(str(tmp_path), "./Llama-3.1-8B") in manual
