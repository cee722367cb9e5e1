# `make` lists the targets. PROFILE=dev builds faster and runs slower.
PROFILE ?= release
WAVELIFT = cargo run --quiet --profile $(PROFILE) --package wavelift --
RUNNING = cargo test --profile $(PROFILE) --package wavelift --test running --
SCRIPTS = .ci/run $(wildcard scripts/*.sh)

.PHONY: help setup build demo test long long-sweep long-division lint drift bench

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F '|' '{ printf "make %-13s %s\n", $$1, $$2 }'

setup: ## Install what is missing (on Debian), or say what to install
	@scripts/setup.sh

build: setup ## Build the wavelift binary
	cargo build --profile $(PROFILE) --package wavelift

demo: build ## Solve VOP3, regenerate the decoder, then run a compiled kernel and check it
	@scripts/demo.sh $(WAVELIFT)

test: setup ## Run every test
	cargo test --workspace

long: long-sweep long-division ## Run the tests that are too slow for every change

long-sweep: setup ## Sweep every ALU opcode ten times as long; WAVELIFT_SEED changes the trials
	WAVELIFT_SCALE=10 $(RUNNING) sweep::

long-division: setup ## Compare ten million compiled divisions and square roots with the host's
	WAVELIFT_OPERANDS=10000000 $(RUNNING) quotients::

lint: ## Check formatting, and run clippy and the shell linters
	@scripts/setup.sh --linters
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- --deny warnings
	shellcheck $(SCRIPTS)
	shfmt --diff --indent 4 $(SCRIPTS)

drift: build ## Check that results/ and the decoder's tables are what the solver gives today
	$(WAVELIFT) solve --target all --check
	$(WAVELIFT) generate --check

bench: setup ## Time the solver against the assembler alone
	cargo bench --package wavelift-solver
