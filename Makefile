# A thin front for Meson, which packagers can use directly and which never installs packages.

BUILD ?= build
PREFIX ?= /usr/local
RESULTS ?= $(BUILD)/results

UNDER_TEST = ARCPROF=$(abspath $(BUILD))/arcprof
PYTEST = $(UNDER_TEST) $$(command -v pytest-3 || echo pytest)

.PHONY: all demo test test-peers bench lint install clean

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD)

$(BUILD)/build.ninja:
	@scripts/need-packages build
	meson setup $(BUILD) $(MESON_OPTIONS)

demo:
	@scripts/need-packages build
	@$(MAKE) --no-print-directory all
	@mkdir -p $(BUILD)/demo
	cc -O2 -g -pg examples/primes.c -o $(BUILD)/demo/primes
	cd $(BUILD)/demo && ./primes && ../arcprof report

test:
	@scripts/need-packages build test
	@$(MAKE) --no-print-directory all
	@meson configure $(BUILD) -Dtests=enabled
	meson test -C $(BUILD) --print-errorlogs
	$(PYTEST) tests/e2e --junitxml=$(RESULTS)/e2e.xml

test-peers:
	@scripts/need-packages build test peers
	@$(MAKE) --no-print-directory all
	$(PYTEST) tests/peers --junitxml=$(RESULTS)/peers.xml

bench:
	@scripts/need-packages build bench
	@$(MAKE) --no-print-directory all
	python3 bench/run.py --build $(BUILD) $(BENCH_OPTIONS)

lint:
	@scripts/need-packages build test lint
	scripts/lint

install: all
	@meson configure $(BUILD) --prefix=$(abspath $(PREFIX))
	meson install -C $(BUILD)

clean:
	rm -rf $(BUILD)
