# `make` lists the targets. PROFILE=dev builds faster and runs slower.
PROFILE ?= release
# What `build` compiles.
CARGO_FLAGS ?= --package wavelift
WAVELIFT = cargo run --quiet --profile $(PROFILE) --package wavelift --
RUNNING = cargo test --profile $(PROFILE) --package wavelift --test running --
# Tests then leave out each optimisation in turn, and not just one.
EACH_PASS = WAVELIFT_PASSES=99
# Where Debian's builds of AMD's libraries are unpacked. They take 1.4 GB.
LIBRARIES ?= target/libraries
ROCRAND = "$$(scripts/library.sh $(LIBRARIES) librocrand1)"
ROCSPARSE = "$$(scripts/library.sh $(LIBRARIES) librocsparse0)"
CENSUS = scripts/census.sh $(WAVELIFT) census
# The kernels whose pipelines are built. A GPU can take `--sample 300 --largest 20`.
PIPELINES ?= --sample 50 --max-code 4096
MESA = $(CURDIR)/target/newer-lavapipe
# The kernel benchmark's flags; `--help` lists them.
KERNELS ?= --pocl
# The processors that `drift` relates to the solved ones. Each takes about three seconds of CPU time.
RELATIVES ?= gfx810,gfx9-generic,gfx1013
SCRIPTS = .ci/run $(wildcard scripts/*.sh) cli/tests/graphics/judge/clrxdisasm
ATLAS = cli/src/atlas/assets
# A Node.js that is not Debian's must be told where Debian's modules are.
ESLINT = NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --config $(ATLAS)/eslintrc.json --format unix

.PHONY: help setup build demo embed header test long long-sweep long-division lint drift bench
.PHONY: long-kernels long-census long-answers long-pipelines long-random long-relatives long-install
.PHONY: fuzz census-page long-scenes long-lavapipe bench-kernels bench-frames bench-solver bench-tools

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F '|' '{ printf "make %-15s %s\n", $$1, $$2 }'

setup: ## Install what is missing (on Debian), or say what to install
	@scripts/setup.sh

build: setup ## Build the wavelift binary
	cargo build --profile $(PROFILE) $(CARGO_FLAGS)

demo: build ## Solve VOP3, regenerate the decoder, then run a compiled kernel and check it
	@scripts/demo.sh $(WAVELIFT)

embed: ## Install the C libraries under target/, and run the C example and tests against them
	@scripts/setup.sh --tests
	scripts/embed.sh $(PROFILE)

header: ## Regenerate the C header
	WAVELIFT_REGENERATE=1 cargo test --package wavelift-c --test header

census-page: ## Regenerate docs/census.md
	WAVELIFT_REGENERATE=1 cargo test --package wavelift --test running the_manuals_table

test: ## Run every test
	@scripts/setup.sh --tests
	cargo test --workspace
	scripts/embed.sh dev

long: long-sweep long-division long-kernels long-random long-scenes long-lavapipe long-census long-answers long-pipelines long-relatives long-install ## Run the tests that are too slow for every change

long-sweep: setup ## Sweep every ALU opcode ten times as long, and without each pass; WAVELIFT_SEED changes the trials
	WAVELIFT_SCALE=10 $(RUNNING) sweep::
	$(EACH_PASS) $(RUNNING) sweep:: memory:: cases::

long-division: setup ## Compare ten million compiled divisions and square roots with the host's, and try every significand
	WAVELIFT_OPERANDS=10000000 $(RUNNING) quotients::
	WAVELIFT_STRIDE=1 cargo test --profile $(PROFILE) --package wavelift-translator --lib refinements::

long-kernels: setup ## Run every build of the test kernels on the device, under both mappings
	WAVELIFT_SCALE=10 $(RUNNING) --skip random:: calls:: kernels:: launches:: objects:: processors:: spaces:: workgroups::

long-random: setup ## Compare thousands of random kernels with the host, and each mapping and pass with none
	WAVELIFT_KERNELS=3000 WAVELIFT_PROGRAMS=30000 WAVELIFT_ON_DEVICE=20 $(RUNNING) random:: --nocapture
	$(EACH_PASS) WAVELIFT_KERNELS=300 WAVELIFT_PROGRAMS=3000 WAVELIFT_ON_DEVICE=100 $(RUNNING) random::

long-scenes: ## Draw every test scene in every mode for every target
	@scripts/setup.sh --tests
	WAVELIFT_SCALE=10 cargo test --profile $(PROFILE) --package wavelift --test graphics scenes::

# Newer lavapipes fuse Fma and flush denormals, and Debian's does neither, so each takes the translator
# down other paths.
long-lavapipe: ## Run the execution tests on conda-forge's lavapipe; FILTER names some
	@scripts/setup.sh --tests
	micromamba create --quiet --yes --prefix $(MESA) --channel conda-forge mesa-lavapipe=26.2
	VK_ICD_FILENAMES=$$(echo $(MESA)/share/vulkan/icd.d/lvp_icd.*.json) \
		cargo test --workspace --test running --test graphics -- $(FILTER)

long-census: build ## Translate every kernel of rocRAND and rocSPARSE, and run spirv-val on each
	for target in gfx803 gfx900 gfx906 gfx1030; do \
		$(CENSUS) $(ROCRAND) $(ROCSPARSE) --target $$target --spirv-val || exit; \
	done

long-answers: setup ## Run kernels of those libraries against answers computed on the host
	ROCRAND=$(ROCRAND) ROCSPARSE=$(ROCSPARSE) cargo test --profile $(PROFILE) --package wavelift --test libraries

long-pipelines: build ## Have the driver compile a sample of their kernels
	$(CENSUS) $(ROCRAND) $(ROCSPARSE) --target gfx900 --compile $(PIPELINES)
	$(CENSUS) $(ROCRAND) $(ROCSPARSE) --target gfx1030 --compile $(PIPELINES)

long-relatives: build ## Ask the assembler anew about every processor that is not solved
	$(WAVELIFT) relate --check

long-install: setup ## Install from Git and from the packaged crates, and try each binary far from its sources
	scripts/install-trial.sh $(if $(filter dev,$(PROFILE)),--debug)

fuzz: setup ## Fuzz each reader and the translator for ten minutes; FUZZ names some, and FUZZ_SECONDS sets the time
	scripts/fuzz.sh $(FUZZ)

lint: ## Check formatting and the packages, and run clippy and the linters of the scripts
	@scripts/setup.sh --linters
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- --deny warnings
	cargo clippy --workspace --test libraries -- --deny warnings
	rustfmt --check --edition 2024 fuzz/src/*.rs fuzz/targets/*.rs
	shellcheck $(SCRIPTS)
	shfmt --diff --indent 4 $(SCRIPTS)
	tsc --project $(ATLAS)
	$(ESLINT) $(ATLAS)
	scripts/packages.sh

drift: build ## Check that results/ and the decoder's tables are what the solver gives today
	$(WAVELIFT) solve --target all --check
	$(WAVELIFT) relate --target $(RELATIVES) --check
	$(WAVELIFT) generate --check

bench: bench-kernels bench-frames bench-tools bench-solver ## Run every benchmark

bench-kernels: ## Time translated kernels beside their twins in GLSL
	@scripts/setup.sh --bench
	ROCRAND=$(ROCRAND) ROCSPARSE=$(ROCSPARSE) cargo bench --profile $(PROFILE) --package wavelift --bench kernels -- $(KERNELS)

bench-frames: ## Time the test scenes through ACO and wavelift, beside the same GLSL; FRAMES takes flags
	@scripts/setup.sh --tests
	cargo bench --profile $(PROFILE) --package wavelift --bench frames -- $(FRAMES)

bench-solver: setup ## Time the solver against the assembler alone
	cargo bench --package wavelift-solver

bench-tools: setup ## Time disasm and census beside llvm-objdump, and how translation scales; TOOLS takes flags
	ROCRAND=$(ROCRAND) ROCSPARSE=$(ROCSPARSE) cargo bench --profile $(PROFILE) --package wavelift --bench tools -- $(TOOLS)
