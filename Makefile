# Each target sets up what it needs in .venv. They need python3-venv, python3-dev and g++.
# rclpy and ONNX Runtime have no wheels for Python 3.15, so they take the one in .python-version where it is installed.
PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
VENV ?= .venv
BIN := $(VENV)/bin
# The ROS wheels must not meet a sourced system ROS, or the marker of another environment's wheels.
unexport PYTHONPATH AMENT_PREFIX_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE
ifdef ROS_DISTRO
unexport LD_LIBRARY_PATH ROS_DISTRO RMW_IMPLEMENTATION
endif

INSTALLED_FROM := pyproject.toml setup.py CMakeLists.txt $(wildcard msg/* srv/* launch/*.py config/*) \
	$(wildcard cmake/*.cmake cmake/kernels/* $(addprefix ssr_tracking_ros/engine/kernels/,*.pyx *.pxd *.h))

.PHONY: demo test lint deep reference

# make demo ARGS="video.mp4 --box 120,80,60,90"
demo: $(VENV)/.installed
	$(BIN)/ssr-tracking demo $(ARGS)

# Tests of the deep presets run after `make deep`.
test: $(VENV)/.dev
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Adds torch, which is several gigabytes.
deep: | $(BIN)/python
	$(BIN)/pip install --editable ".[deep,dev]" $(ARGS)
	touch $(VENV)/.dev $(VENV)/.installed

# config/<preset>.yaml and docs/parameters.md, after a change to a setting or a preset.
reference: $(VENV)/.installed
	$(BIN)/python scripts/generate_reference.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info >= (3, 15) and "rclpy has no wheels for this Python: install 3.14")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(INSTALLED_FROM) | $(BIN)/python
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/.dev: $(INSTALLED_FROM) | $(BIN)/python
	$(BIN)/pip install --editable ".[dev]"
	touch $@ $(VENV)/.installed
