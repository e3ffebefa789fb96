# Whatever is missing is installed into CACHE on first use. It needs Go 1.27, Java 25 and Python 3.14 or later.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sparktune
PYTHON ?= python3

SPARK4_VERSION := 4.3.0
SPARK3_VERSION := 3.5.10
GOLANGCI_VERSION := v2.16.0
RUFF_VERSION := 0.17.9
MYPY_VERSION := 2.5.0

SPARK4 := $(CACHE)/spark-$(SPARK4_VERSION)/home
SPARK3 := $(CACHE)/spark-$(SPARK3_VERSION)/home
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
PYLINT := $(CACHE)/ruff-$(RUFF_VERSION)-mypy-$(MYPY_VERSION)/bin

export CGO_ENABLED := 0
TEST_ENV := SPARKTUNE_TEST_SPARK4=$(SPARK4)
SPARKS := $(SPARK4)

# Without micromamba, the tests on Spark 3 skip and say so.
ifneq ($(shell command -v micromamba)$(wildcard $(SPARK3)),)
TEST_ENV += SPARKTUNE_TEST_SPARK3=$(SPARK3)
SPARKS += $(SPARK3)
endif

.DEFAULT_GOAL := build
.PHONY: build demo test test-all test-quick tools lint bench

include $(wildcard mk/*.mk)

build:
	go build -trimpath -o bin/sparktune ./cmd/sparktune

ifeq ($(SPARK_HOME)$(shell command -v spark-submit),)
demo: $(SPARK4)
demo: export SPARK_HOME := $(SPARK4)
endif
# DEMO_FLAGS takes the command's own, such as --keep.
demo: build
	bin/sparktune demo $(DEMO_FLAGS)

# These tests measure, and need the machine to themselves. No test is taken from the cache, which does not see the binary that they build.
TIMED := ./e2e ./e2e/dashboard ./e2e/faults ./e2e/omniadvisor

test: $(SPARKS)
	$(TEST_ENV) go test -count 1 -timeout 20m $(filter-out $(shell go list $(TIMED)),$(shell go list ./...))
	$(TEST_ENV) go test -p 1 -count 1 -timeout 20m $(TIMED)

test-all: TEST_ENV += SPARKTUNE_TEST_ALL=1
test-all: test

# All that test and lint install, so that make -j can fetch it side by side.
tools: $(SPARKS) servers $(GOLANGCI) $(PYLINT)/mypy

test-quick:
	go test -count 1 ./...

lint: $(GOLANGCI) $(PYLINT)/mypy $(SPARK4)
	$(GOLANGCI) run
	GOOS=darwin go vet ./internal/launch
	$(PYLINT)/ruff check
	$(PYLINT)/ruff format --check
	$(PYLINT)/mypy --python-executable $(dir $(SPARK4))bin/python

bench: $(SPARK4)
	$(TEST_ENV) go test -p 1 -run '^$$' -bench . -timeout 60m ./...

# Apache's pyspark package is a whole Spark. The link is made last, so a broken install is tried again.
# Older releases run on neither today's Java nor today's Python, and get their own beside them.
$(CACHE)/spark-%/home: ENVIRONMENT = micromamba create --quiet --yes --channel conda-forge openjdk=17 python=3.11 pip --prefix
$(SPARK4): ENVIRONMENT = $(PYTHON) -m venv
$(CACHE)/spark-%/home:
	$(ENVIRONMENT) $(@D)
	$(@D)/bin/pip install --quiet --no-cache-dir pyspark==$*
	ln -sfn $$($(@D)/bin/python -c 'import pyspark; print(*pyspark.__path__)') $@

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(PYLINT)/mypy:
	$(PYTHON) -m venv $(dir $(@D))
	$(@D)/pip install --quiet ruff==$(RUFF_VERSION) mypy==$(MYPY_VERSION)
