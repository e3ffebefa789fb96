"""Runs jobs one after another in one JVM, each as an application with a log of its own.

Each line of input is {"job": "module.function", "args": {...}, "conf": {...}}, and gets a line back.
"""

import contextlib
import importlib
import json
import os
import sys
import traceback

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession


def run(job: str, args: dict[str, object], conf: dict[str, str]) -> bool:
    module, name = job.split(".")
    spark = SparkSession(SparkContext(appName=name, conf=SparkConf().setAll(list(conf.items()))))
    try:
        getattr(importlib.import_module(module), name)(spark, **args)
    except Exception:  # noqa: BLE001 - some jobs fail on purpose, each in its own way
        traceback.print_exc()
        return False
    finally:
        with contextlib.suppress(Exception):
            spark.stop()
    return True


def main() -> None:
    # The JVM inherits standard output, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        request = json.loads(line)
        succeeded = run(request["job"], request["args"] or {}, request["conf"])
        print(json.dumps(succeeded), file=replies, flush=True)


if __name__ == "__main__":
    main()
