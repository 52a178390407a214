# `make bench` runs every benchmark, and goes on past one that fails. Each also has its own target.

BENCH_OUT    ?= $(BUILD)/figures
BENCH_PARTS  := kernels shapes sweep runtime calls command generated cpu
BENCH_PYTHON  = EWISE_BUILD=$(BUILD) PYTHONPATH=$(abspath $(BUILD))/python $(PYTHON)

.PHONY: bench bench-ready $(BENCH_PARTS:%=bench-%)

bench:
	+@$(MAKE) --no-print-directory -j1 -k $(BENCH_PARTS:%=bench-%)

$(BENCH_PARTS:%=bench-%): bench-ready
bench-ready: $(if $(PREBUILT),,all python runtime-bench)
	@mkdir -p $(BENCH_OUT)

bench-kernels:
	$(BENCH_PYTHON) bench/kernels.py --json $(BENCH_OUT)/kernels.json
	$(BENCH_PYTHON) bench/chart.py $(BENCH_OUT)/kernels.json $(BENCH_OUT)/kernels.svg

bench-shapes:
	$(BENCH_PYTHON) bench/kernels.py extra --json $(BENCH_OUT)/shapes.json

bench-sweep bench-cpu: bench-%:
	$(BENCH_PYTHON) bench/$*.py --json $(BENCH_OUT)/$*.json

bench-calls bench-command bench-generated: bench-%:
	$(BENCH_PYTHON) bench/$*.py

bench-runtime:
	$(BUILD)/runtime-bench
