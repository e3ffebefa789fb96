# Planted faults and executor counts on real Spark: see docs/explain.md. FINDINGS_FLAGS takes the
# runner's flags, such as -run Findings/spill, -spark 3, -reuse or -fixtures.
FINDINGS_LAB ?= /tmp/sparktune-faults

.PHONY: bench-findings
bench-findings: $(SPARK4) $(SPARK3)
	$(TEST_ENV) go test ./bench/faults -count 1 -v -timeout 60m -lab $(FINDINGS_LAB) $(FINDINGS_FLAGS)
