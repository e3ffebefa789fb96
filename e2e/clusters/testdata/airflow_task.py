"""Submits a job through Airflow's own hook, and kills it as Airflow would once a file appears."""

import sys
import threading
import time
from pathlib import Path

from airflow.providers.apache.spark.hooks.spark_submit import SparkSubmitHook

jar, ledger = sys.argv[1:]
hook = SparkSubmitHook(java_class="Steered", application_args=[ledger], conf={"spark.sparktune.job": "dag"})


def kill_when_asked():
    while not Path("kill").exists():
        time.sleep(0.1)
    hook.on_kill()


killer = threading.Thread(target=kill_when_asked, daemon=True)
killer.start()
try:
    hook.submit(jar)
finally:
    if Path("kill").exists():
        killer.join()
