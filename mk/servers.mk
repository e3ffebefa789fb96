# The servers that import is tested against. Each is installed if its installer is here; otherwise
# its variable stays unset, and its tests skip and say so.
SEAWEEDFS_VERSION := 4.18
AZURITE_VERSION := 3.37.0

HDFS := $(CACHE)/hdfs-$(firstword $(shell cat e2e/imports/hdfs/* | cksum))
WEED := $(CACHE)/seaweedfs-$(SEAWEEDFS_VERSION)/bin/weed
AZURITE := $(CACHE)/azurite-$(AZURITE_VERSION)/node_modules/.bin/azurite-blob

ifneq ($(and $(shell command -v mvn),$(shell command -v javac))$(wildcard $(HDFS)/MiniHdfs.class),)
test: $(HDFS)/MiniHdfs.class
TEST_ENV += SPARKTUNE_TEST_HDFS=$(HDFS)
endif

ifneq ($(shell command -v micromamba)$(wildcard $(WEED)),)
test: $(WEED)
TEST_ENV += SPARKTUNE_TEST_SEAWEEDFS=$(WEED)
endif

ifneq ($(shell command -v npm),)
test: $(AZURITE)
TEST_ENV += SPARKTUNE_TEST_AZURITE=$(AZURITE)
endif

# The benchmarks keep the large logs that they make.
TEST_ENV += SPARKTUNE_BENCH_CACHE=$(CACHE)/bench-logs

# -path is off because some of Hadoop's jars name others that they do not ship with.
$(HDFS)/MiniHdfs.class:
	mvn --batch-mode --quiet --file e2e/imports/hdfs/pom.xml dependency:copy-dependencies -DoutputDirectory=$(@D)/jars
	javac -Xlint:all,-path -Werror -proc:none -cp '$(@D)/jars/*' -d $(@D) e2e/imports/hdfs/MiniHdfs.java

$(WEED):
	micromamba create --quiet --yes --prefix $(CACHE)/seaweedfs-$(SEAWEEDFS_VERSION) --channel conda-forge seaweedfs=$(SEAWEEDFS_VERSION)

$(AZURITE):
	npm install --silent --ignore-scripts --no-audit --prefix $(CACHE)/azurite-$(AZURITE_VERSION) azurite@$(AZURITE_VERSION)
