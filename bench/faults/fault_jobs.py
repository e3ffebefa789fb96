"""Jobs with a planted fault. One whose fault is in its code or data takes `healthy`, for its twin."""

import os
import signal
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession

MIB = 1 << 20


def drain(rows: DataFrame) -> None:
    rows.write.format("noop").mode("overwrite").save()


def digest(column: str, rounds: int = 1) -> str:
    """SQL that costs CPU time for each row."""
    text = f"cast({column} as string)"
    for _ in range(rounds):
        text = f"sha2({text}, 256)"
    return text


def pause(milliseconds: str) -> str:
    """SQL that waits for each row, as a remote read does."""
    return f"reflect('java.lang.Thread', 'sleep', cast({milliseconds} as bigint))"


def enriched(column: str) -> str:
    """SQL that waits on one row in 250, so that two cores can show what eight slots would."""
    return f"if(pmod({column}, 250) = 0, {pause('2')}, '')"


def prepare(spark: SparkSession) -> None:
    """Writes the tables that the jobs read, unless they are there."""
    events = spark.range(0, 400_000, 1, 2).selectExpr("id", "id % 97 as kind")
    tables = {
        "events": events.write,
        "scattered": events.write.option("maxRecordsPerFile", 400),
        "customers": spark.range(0, 400_000, 1, 2).selectExpr("id", "md5(string(id)) as name").write,
        "orders": spark.range(0, 6_000_000, 1, 2).selectExpr("id * 7919 % 400000 as id", "id as total").write,
    }
    for name, writer in tables.items():
        writer.mode("ignore").parquet(name)


def distinct_visitors(spark: SparkSession) -> None:
    visits = spark.range(0, 6_000_000, 1, 24).selectExpr("string(xxhash64(id)) as visitor", "id")
    drain(visits.groupBy("visitor").sum("id"))


def keyed_rows(spark: SparkSession, healthy: bool) -> DataFrame:
    key = "id % 50000" if healthy else "if(id % 10 < 8, 0, id % 50000)"
    return spark.range(0, 600_000, 1, 16).selectExpr(f"{key} as key", "xxhash64(id) as value")


def hot_key_join(spark: SparkSession, healthy: bool) -> None:
    names = spark.range(0, 50_000, 1, 2).selectExpr("id as key", "id + 1 as weight").hint("merge")
    drain(keyed_rows(spark, healthy).join(names, "key").selectExpr(enriched("value + weight")))


def hot_key_window(spark: SparkSession, healthy: bool) -> None:
    ranked = keyed_rows(spark, healthy).selectExpr(
        "value + rank() over (partition by key order by value) as v"
    )
    drain(ranked.selectExpr(enriched("v")))


def small_report(spark: SparkSession) -> None:
    rows = spark.range(0, 1_000_000, 1, 16).selectExpr("id % 20000 as item", "id as amount")
    drain(rows.groupBy("item").sum("amount"))


def scored_totals(spark: SparkSession) -> None:
    totals = spark.range(0, 600_000, 1, 2).selectExpr("xxhash64(id) as item").groupBy("item").count()
    drain(totals.selectExpr(enriched("item + count")))


def costly_lookups(spark: SparkSession) -> None:
    items = spark.range(0, 2_000, 1, 2).selectExpr("id + 1 as item").groupBy("item").count()
    drain(items.selectExpr(pause("count * 2")))


def count_events(spark: SparkSession, healthy: bool) -> None:
    drain(spark.read.parquet("events" if healthy else "scattered").groupBy("kind").count())


def name_orders(spark: SparkSession) -> None:
    drain(spark.read.parquet("orders").join(spark.read.parquet("customers"), "id"))


def match_accounts(spark: SparkSession, rows: int) -> None:
    def accounts(name: str) -> DataFrame:
        return spark.range(0, rows, 1, 4).selectExpr("string(id) as account", f"lpad(id, 64, 'x') as {name}")

    drain(accounts("old").join(accounts("new"), "account"))


def reuse_cache(spark: SparkSession) -> None:
    rows = spark.range(0, 1_500_000, 1, 16).selectExpr(f"{digest('id', 6)} as a", f"{digest('-id')} as b")
    rows.persist(StorageLevel.MEMORY_ONLY)
    for prefix in "012345":
        drain(rows.where(f"a like '{prefix}00%'"))


def build_lists(spark: SparkSession, rows: int, length: int) -> None:
    """Holds many small objects that Spark neither counts nor spills."""
    values = f"transform(sequence(1, {length}), x -> string(x + id))"
    drain(spark.range(0, rows, 1, 2).selectExpr(f"array_max({values})"))


def build_lists_beside_cache(spark: SparkSession, cached_rows: int) -> None:
    """Keeps the old generation nearly full, so that each full collection walks it and frees little."""
    spark.range(0, cached_rows, 1, 48).selectExpr("id", "string(id)")._jdf.javaRDD().cache().count()
    build_lists(spark, 70, 150_000)


def mostly_on_driver(spark: SparkSession, healthy: bool) -> None:
    for _ in range(3):
        drain(spark.range(0, 16, 1, 16).selectExpr(pause("4000" if healthy else "100")))
        time.sleep(0 if healthy else 4)


def steady_scan(spark: SparkSession) -> None:
    drain(spark.range(0, 24, 1, 24).selectExpr(pause("500")))


def collect_wide_rows(spark: SparkSession, healthy: bool) -> None:
    rows = spark.range(0, 60_000 if healthy else 1_200_000, 1, 8).selectExpr("lpad(id, 1000, 'x')")
    # Through the JVM, so that the run's time is not that of handing rows to Python.
    rows._jdf.collectAsList()


def collect_digests(spark: SparkSession) -> None:
    spark.range(0, 400_000, 1, 8).selectExpr(digest("id"))._jdf.collectAsList()


def hold_in_python(spark: SparkSession) -> None:
    spark.sparkContext.parallelize([400 * MIB], 1).map(lambda size: len(bytearray(size))).collect()


def signal_executor(number: signal.Signals) -> None:
    """Signals the executor that runs this task: the parent of this worker's daemon."""
    status = Path(f"/proc/{os.getppid()}/stat").read_text()
    os.kill(int(status.rpartition(")")[2].split()[1]), number)
    time.sleep(30)


def outgrow_container(spark: SparkSession, healthy: bool) -> None:
    """A standalone worker sets no memory limit, so the task applies one as the kernel would."""

    def hold(size: int) -> int:
        held = b"x" * size
        if int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") > 384 * MIB:
            signal_executor(signal.SIGKILL)
        return len(held)

    spark.sparkContext.parallelize([(50 if healthy else 500) * MIB], 1).map(hold).collect()


def slow_pairs(rows: Iterable[int]) -> Iterator[tuple[int, int]]:
    time.sleep(1)
    return ((row % 100, row) for row in rows)


def lose_executor(spark: SparkSession, healthy: bool) -> None:
    def preempt(rows: Iterable[tuple[int, int]]) -> Iterable[tuple[int, int]]:
        task = TaskContext.get()
        if not healthy and task and task.partitionId() == 7 and task.attemptNumber() == 0:
            signal_executor(signal.SIGTERM)
        return rows

    pairs = spark.sparkContext.range(10_000, numSlices=8).mapPartitions(slow_pairs)
    pairs.mapPartitions(preempt).partitionBy(2).count()


def lose_shuffle_files(spark: SparkSession, healthy: bool) -> None:
    shuffled = spark.sparkContext.range(10_000, numSlices=4).mapPartitions(slow_pairs).partitionBy(2)
    shuffled.count()
    if not healthy:
        for file in Path(os.environ["SPARK_LOCAL_DIRS"]).glob("blockmgr-*/*/shuffle_*.data"):
            file.unlink()
    shuffled.count()
