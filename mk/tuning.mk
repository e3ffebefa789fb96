# The search against general optimisers on real Spark: see docs/search-benchmark.md. TUNING_FLAGS takes
# the runner's flags, such as -run Development, -jobs tpch or -seeds 1.
TUNING_LAB ?= /tmp/sparktune-tuning
PEERS := bench/tuning/.peers
# The peers' searches in bench/tuning/traces were made on this Spark, so sparktune's are too.
TUNING_SPARK := $(CACHE)/spark-4.1.4/home

.PHONY: bench-tuning
bench-tuning: $(TUNING_SPARK) $(PEERS)/optuna/ready $(PEERS)/smac/ready $(PEERS)/openbox/ready
	SPARKTUNE_TEST_SPARK4=$(TUNING_SPARK) go test ./bench/tuning -count 1 -v -timeout 0 -lab $(TUNING_LAB) $(TUNING_FLAGS)

# PyPI's torch, which Optuna's GP needs, brings gigabytes of CUDA with it; conda-forge's does not.
$(PEERS)/optuna/ready:
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge pip pytorch-cpu=2.14.1 scipy
	$(@D)/bin/pip install --quiet optuna==5.1.0 greenlet
	touch $@

# SMAC and OpenBox need different versions of ConfigSpace, and OpenBox's old NumPy needs an old Python.
$(PEERS)/smac/ready: PEER := smac==2.4.1
$(PEERS)/openbox/ready: PEER := openbox==0.9.0
$(PEERS)/%/ready:
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge pip python=3.11
	$(@D)/bin/pip install --quiet $(PEER)
	touch $@
