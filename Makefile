PYTHON ?= python3
TARGET ?=
BIN := .venv/bin
EXTRAS := cublas,hub,install,translate,verify
RECORDED_ON_NVIDIA := tests/verify/data/recordings/demo

# Without an Intel GPU, the demo runs on the rehearsal device, and says so.
DEVICE = $(shell $(BIN)/python -c "import torch; print('xpu' if torch.xpu.is_available() else 'rehearsal')")

.PHONY: demo mamba test lint system-test bench docs

.venv/base: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# torch comes first, so that nothing pulls in another build of it. One that is there already, such as XPU's, stays.
.venv/extras: .venv/base
	$(BIN)/python -c "import torch" 2>/dev/null || $(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@

.venv/dev: .venv/extras
	$(BIN)/python -m pip install --quiet --group dev
	touch $@

ifeq ($(TARGET),)
demo: export PYTHONPATH = build/demo/site
demo: .venv/extras
	$(BIN)/xpuify assess examples/demo
	rm -rf build/demo
	$(BIN)/xpuify build examples/demo -o build/demo
	$(BIN)/python -m pip install --quiet --no-deps --no-index --target build/demo/site build/demo/*.whl
	$(BIN)/xpuify run --device $(DEVICE) examples/demo/train.py
	$(BIN)/xpuify verify check $(RECORDED_ON_NVIDIA) --device $(DEVICE) -o build/demo/report examples/demo/train.py
else
demo: .venv/base
	@$(BIN)/xpuify assess -- "$$TARGET"
endif

# mamba-ssm imports Triton, of which an XPU build of torch brings its own. Its kernels use the weights of four modules
# without calling them, so those calls are not compared.
mamba: export PYTHONPATH = build/mamba/site
mamba: .venv/extras
	$(BIN)/python -m pip install --quiet einops transformers
	$(BIN)/python -c "import triton" 2>/dev/null || $(BIN)/python -m pip install --quiet triton
	rm -rf build/mamba
	$(BIN)/xpuify build causal-conv1d==1.7.0 -o build/mamba
	$(BIN)/xpuify build mamba-ssm==2.3.2.post1 -o build/mamba
	$(BIN)/python -m pip install --quiet --no-deps --no-index --target build/mamba/site build/mamba/*.whl
	$(BIN)/xpuify run --device $(DEVICE) examples/mamba/model.py --tokens 256
	$(BIN)/xpuify verify record --device $(DEVICE) -o build/mamba/plain examples/mamba/plain.py
	$(BIN)/xpuify verify check build/mamba/plain --device $(DEVICE) -o build/mamba/report \
		$(foreach module,conv1d act x_proj out_proj,--ignore '*.mixer.$(module)') \
		--native examples/mamba/plain.py examples/mamba/model.py

test: lint
	$(BIN)/python -m pytest --quiet --numprocesses auto --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# These need the programs that .ci/run installs.
system-test: .venv/dev
	$(BIN)/python -m pytest --quiet --numprocesses auto --dist loadfile tests/system

bench: .venv/dev
	@status=0; for script in bench/*.py; do echo "== $$script"; $(BIN)/python -P $$script || status=1; done; exit $$status

docs: .venv/extras
	$(BIN)/python -m xpuify.report.rules_page > docs/rules.md
	$(BIN)/python -m xpuify.translate.support_page > docs/cuda-support.md
