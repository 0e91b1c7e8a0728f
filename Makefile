SHELL := bash
.PHONY: setup runtime demo closed-loop test test-installs test-all lint gpu bench model

WORKSPACE := source scripts/env.sh &&
# Keeps DDS on this machine, and away from a robot's usual low domain ids.
ISOLATED := $(WORKSPACE) unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER && \
	export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=$$((50 + RANDOM % 50)) &&

setup:
	@scripts/setup.sh dev

# Recognition alone: no torch, tests or linters.
runtime:
	@scripts/setup.sh runtime

demo: runtime
	@$(ISOLATED) if [[ $$GROUP_BEHAVIOR_ROS != none ]]; then \
		exec python -m group_bringup.demo; \
	else \
		echo "No ROS 2 here: replaying the simulated demo bag through 'group-behavior recognize'."; \
		mkdir -p runs && group-behavior recognize src/group_bringup/bags/demo --out runs/demo.csv && \
		echo "Every decision is in runs/demo.csv."; \
	fi

closed-loop: runtime
	@$(ISOLATED) if [[ $$GROUP_BEHAVIOR_ROS != none ]]; then \
		exec python -m group_training.closed_loop_demo; \
	else \
		echo "No ROS 2 here: running the same planner in simulated time, without DDS."; \
		python -m benchmarks.accuracy.closed_loop --first-seed 5000000 --scenes 20 --camera 87x58 --planner example; \
	fi

# Each worker takes a run of neighbouring tests, which share fixtures and exported models.
WORKERS ?= auto
PYTEST = $(ISOLATED) OMP_NUM_THREADS=1 python -m pytest \
	--numprocesses=$(WORKERS) --maxprocesses=8 --dist=worksteal $(ARGS)

test: setup
	@$(PYTEST)

test-installs: setup
	@$(PYTEST) -m installs tests/shipping

test-all: setup
	@$(PYTEST) -m ""

lint: setup
	.venv/bin/python -m ruff check .
	.venv/bin/python -m ruff format --check .
	.venv/bin/python -m mypy
	.venv/bin/lint-imports --no-cache --no-logo

gpu:
	@scripts/gpu.sh

bench: setup
	@$(ISOLATED) python -m benchmarks

# Trains the shipped models again, on scenes that are simulated once. See docs/model-card.md.
MODELS ?= ag-gcn agnet ag-transformer
MOTION ?= ../shared/data/bvh_cmu ../shared/data/bvh_accad
model: setup
	@for folder in $(MOTION); do [[ -d $$folder ]] || { \
		echo "The shipped models need the BVH recordings in $$folder, which are absent. Name their" \
			"folders with MOTION=, or run 'make model MOTION=' for procedural bodies only."; \
		exit 1; }; done
	rm -f runs/model/scenes.bin
	$(WORKSPACE) for model in $(MODELS); do \
		group-behavior train --simulated 12000 $(if $(MOTION),--motion $(MOTION)) \
			--cache runs/model/scenes.bin --model $$model --gesture-epochs 12 --geometry-epochs 20 \
			--epochs 1 --learning-rate 0.008 --validation-share 0.05 --device cpu \
			--out runs/model/$$model --overwrite && \
		group-behavior export runs/model/$$model \
			--out src/group_models/group_models/weights/$$model.npz || exit; \
	done
