# Archives and packages, in dist. The version is the commit's tag, which Go stamps into the binary.
NFPM_VERSION := v2.48.0
NFPM := $(CACHE)/nfpm-$(NFPM_VERSION)/nfpm
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: dist test-dist reference

dist: $(NFPM)
	NFPM=$(NFPM) packaging/build.sh $(PLATFORMS)

test-dist: dist $(SPARK4)
	$(TEST_ENV) go test ./e2e/packages -count 1 -v -timeout 20m -dist $(CURDIR)/dist

reference:
	go test ./internal/cli -count 1 -run Reference -update

$(NFPM):
	GOBIN=$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
