"""Prints this Spark's built-in functions and the defaults of its settings, as JSON."""

import json

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
functions = [row[0] for row in spark.sql("SHOW SYSTEM FUNCTIONS").collect()]
config = spark._jvm.org.apache.spark.internal.config
entries = getattr(getattr(config, "ConfigEntry$"), "MODULE$").knownConfigs()
defaults = {key: entries[key].defaultValueString() for key in list(entries)}
print(json.dumps({"version": spark.version, "functions": functions, "defaults": defaults}))
