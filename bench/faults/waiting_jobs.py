"""Jobs whose tasks wait as remote reads do, so that two cores can stand for sixteen slots."""

import time
from concurrent.futures import ThreadPoolExecutor

from fault_jobs import drain, pause
from pyspark.sql import DataFrame, SparkSession

# At half this, four executors' JVMs spend a third of a run contending for two cores as they start.
WAIT_SCALE = 2


def remote_table(spark: SparkSession, tasks: int, milliseconds: str) -> DataFrame:
    """One row a task, whose wait may depend on its id."""
    wait = pause(f"{WAIT_SCALE} * ({milliseconds})")
    return spark.range(0, tasks, 1, tasks).selectExpr(f"id + length({wait}) as id")


def even_scan(spark: SparkSession) -> None:
    drain(remote_table(spark, 80, "1000"))


def long_tail(spark: SparkSession) -> None:
    drain(remote_table(spark, 60, "400 + 7000 * pow(pmod(hash(id), 100) / 100, 6)"))


def narrowing_pipeline(spark: SparkSession) -> None:
    for tasks, milliseconds in [(48, 900), (10, 2000), (3, 1500)]:
        drain(remote_table(spark, tasks, str(milliseconds)))
        time.sleep(1)


def three_way_join(spark: SparkSession) -> None:
    first, second, third = (
        remote_table(spark, tasks, wait) for tasks, wait in [(40, "700"), (6, "4000"), (20, "500 + 80 * id")]
    )
    drain(first.join(second.hint("merge"), "id", "full").join(third.hint("merge"), "id", "full"))


def concurrent_reports(spark: SparkSession) -> None:
    def report(tasks: int) -> None:
        for _ in range(3):
            drain(remote_table(spark, tasks, "1200"))

    with ThreadPoolExecutor() as pool:
        list(pool.map(report, [3, 7, 12]))


def python_iterations(spark: SparkSession) -> None:
    def fetch(key: int) -> tuple[int, int]:
        time.sleep(WAIT_SCALE * (0.5 + key % 4 * 0.2))
        return key % 5, 1

    for _ in range(4):
        spark.sparkContext.range(22, numSlices=22).map(fetch).reduceByKey(max, 4).collect()
