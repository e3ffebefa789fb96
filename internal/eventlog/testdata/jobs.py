"""The Spark applications behind the fixtures. generate.py submits them by name."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

# Each statement's label becomes its description in the log. The label's first word is the
# strongest effect that the statement has, and the tests hold the reader to it.
STATEMENTS = [
    ("writes create database", "CREATE DATABASE shop"),
    ("reads use", "USE shop"),
    ("reads set", "SET spark.sql.shuffle.partitions=2"),
    ("reads reset", "RESET spark.sql.cbo.enabled"),
    (
        "writes create table",
        "CREATE TABLE t (id BIGINT, brand STRING, sample_id INT) USING parquet",
    ),
    ("writes insert into", "INSERT INTO t SELECT id, 'Overwrite', 1 FROM range(9)"),
    ("overwrites insert", "INSERT OVERWRITE t SELECT id, 'Append', 1 FROM range(9)"),
    (
        "overwrites adaptive",
        "INSERT OVERWRITE t SELECT id, 'a', count(*) FROM range(9) GROUP BY id",
    ),
    (
        "writes adaptive",
        "INSERT INTO t SELECT id, 'a', count(*) FROM range(9) GROUP BY id",
    ),
    (
        "writes ctas",
        "CREATE TABLE c USING parquet AS SELECT id, count(*) n FROM t GROUP BY id",
    ),
    (
        "writes create hive",
        "CREATE TABLE h (id BIGINT) PARTITIONED BY (p INT) STORED AS TEXTFILE",
    ),
    ("writes hive insert", "INSERT INTO h PARTITION (p = 1) SELECT id FROM range(3)"),
    ("overwrites hive", "INSERT OVERWRITE h PARTITION (p = 1) SELECT id FROM range(3)"),
    ("writes hive ctas", "CREATE TABLE hc STORED AS TEXTFILE AS SELECT 1 id"),
    (
        "overwrites directory",
        "INSERT OVERWRITE DIRECTORY '/tmp/spark/out/d' USING json SELECT 1 a",
    ),
    (
        "overwrites hive directory",
        "INSERT OVERWRITE LOCAL DIRECTORY '/tmp/spark/out/hd' SELECT 1 a",
    ),
    ("reads hive", "SELECT * FROM h"),
    (
        "reads names",
        "SELECT brand, sample_id, id AS uuid FROM t WHERE brand <> 'x' ORDER BY id",
    ),
    ("reads show tables", "SHOW TABLES"),
    ("reads show databases", "SHOW DATABASES"),
    ("reads show partitions", "SHOW PARTITIONS h"),
    ("reads show create", "SHOW CREATE TABLE t"),
    ("reads describe", "DESCRIBE t"),
    ("reads explain", "EXPLAIN INSERT INTO t SELECT * FROM t"),
    ("reads temp view", "CREATE TEMPORARY VIEW v AS SELECT * FROM t"),
    ("reads global view", "CREATE GLOBAL TEMPORARY VIEW g AS SELECT * FROM t"),
    (
        "reads view using",
        "CREATE TEMPORARY VIEW u USING json OPTIONS (path '/tmp/spark/out/d')",
    ),
    ("reads cache", "CACHE TABLE v"),
    ("reads uncache", "UNCACHE TABLE v"),
    ("reads refresh", "REFRESH TABLE t"),
    ("reads drop temp view", "DROP VIEW v"),
    ("writes view", "CREATE VIEW pv AS SELECT id, 'LocalTempView' k FROM t"),
    ("writes drop view", "DROP VIEW pv"),
    ("writes alter", "ALTER TABLE c ADD COLUMNS (x INT)"),
    ("writes analyze", "ANALYZE TABLE c COMPUTE STATISTICS NOSCAN"),
    ("writes truncate", "TRUNCATE TABLE c"),
    ("writes drop", "DROP TABLE c"),
    ("reads sensitive rand", "SELECT id, rand() FROM t"),
    ("reads sensitive randn", "SELECT id FROM t WHERE randn(1) > 0"),
    ("reads sensitive random", "SELECT id, random() FROM t"),
    ("reads sensitive uuid", "SELECT uuid() FROM t"),
    ("reads sensitive shuffle", "SELECT shuffle(array(id, 1)) FROM t"),
    ("reads sensitive sample", "SELECT * FROM t TABLESAMPLE (50 PERCENT)"),
    ("reads sensitive ids", "SELECT monotonically_increasing_id() FROM t"),
    ("reads sensitive partition", "SELECT spark_partition_id() FROM t"),
    (
        "reads sensitive subquery",
        "SELECT * FROM t WHERE id > (SELECT rand() FROM t LIMIT 1)",
    ),
    (
        "reads sensitive wide",
        f"SELECT {', '.join(f'id + {n} c{n}' for n in range(40))}, rand() r FROM t",
    ),
    ("reads sensitive cache", "CACHE TABLE r AS SELECT id, rand() x FROM t"),
    ("reads sensitive cached", "SELECT sum(x) FROM r"),
    ("reads opaque script", "SELECT TRANSFORM (id) USING 'cat' AS (x) FROM t"),
    ("reads opaque reflect", "SELECT reflect('java.lang.Math', 'abs', id) FROM t"),
    ("reads opaque method", "SELECT java_method('java.lang.Math', 'abs', id) FROM t"),
    (
        "reads temp function",
        "CREATE TEMPORARY FUNCTION up AS 'org.apache.hadoop.hive.ql.udf.UDFAscii'",
    ),
    ("reads opaque hive", "SELECT up(brand) FROM t"),
    (
        "writes function",
        "CREATE FUNCTION pf AS 'org.apache.hadoop.hive.ql.udf.UDFAscii'",
    ),
]
SPARK_4_STATEMENTS = [
    ("reads sensitive randstr", "SELECT randstr(3) FROM t"),
    ("reads sensitive uniform", "SELECT uniform(0, 9) FROM t"),
    ("reads variable", "DECLARE VARIABLE n INT DEFAULT 1"),
    ("reads set variable", "SET VAR n = 2"),
]


def effects(spark: SparkSession) -> None:
    label = spark.sparkContext.setJobDescription
    for name, sql in STATEMENTS + (SPARK_4_STATEMENTS if spark.version >= "4" else []):
        label(name)
        spark.sql(sql).collect()

    rows = spark.range(4).groupBy("id").count()
    for name, mode in [
        ("writes", "error"),
        ("writes", "append"),
        ("overwrites", "overwrite"),
    ]:
        label(f"{name} mode {mode}")
        rows.write.mode(mode).parquet("/tmp/spark/out/p")
    label("overwrites partitioned")
    rows.write.mode("overwrite").partitionBy("count").option("sep", ",").csv("/tmp/spark/out/c")
    label("writes save as table")
    rows.write.mode("overwrite").saveAsTable("s")
    label("writes jdbc")
    rows.write.jdbc("jdbc:derby:memory:db;create=true", "j", mode="append")
    for mode in ["append", "overwrite"]:
        label(f"reads noop {mode}")
        rows.write.format("noop").mode(mode).save()
    label("writes v2 create")
    rows.writeTo("derby.app.v").create()
    label("writes v2 append")
    rows.writeTo("derby.app.v").append()
    label("reads dataframe view")
    rows.createOrReplaceTempView("dv")

    label(None)
    numbers = spark.sparkContext.parallelize(range(8), 2)
    numbers.saveAsTextFile("/tmp/spark/out/text")
    jvm_numbers = spark.range(8)._jdf.javaRDD()
    jvm_numbers.sample(False, 0.5).count()
    jvm_numbers.zipWithIndex().count()
    jvm_numbers.zipWithUniqueId().count()
    numbers.zipWithIndex().count()
    numbers.sample(False, 0.5).count()
    numbers.cache().count()


def shapes(spark: SparkSession) -> None:
    """Runs one query under settings that each give another plan, on another day's folder."""
    no_broadcast = {"autoBroadcastJoinThreshold": "-1"}
    variants = {
        "default": {},
        "merge": no_broadcast,
        "static": {
            **no_broadcast,
            "adaptive.enabled": "false",
            "shuffle.partitions": "3",
        },
        "static broadcast": {
            "adaptive.enabled": "false",
            "codegen.wholeStage": "false",
        },
        "late broadcast": {**no_broadcast, "adaptive.autoBroadcastJoinThreshold": "1m"},
        "bloom": {
            **no_broadcast,
            "optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold": "0",
        },
    }
    for day, (name, settings) in enumerate(variants.items(), 1):
        folder = f"/tmp/spark/out/2024-01-0{day}"
        spark.sparkContext.setJobDescription("prepare")
        sales = spark.range(0, 2000, 1, 2).select((f.col("id") % 50).alias("item"), "id")
        sales.write.parquet(f"{folder}/sales")
        spark.range(0, 50, 1, 1).selectExpr("id item", "id % 5 kind").write.orc(f"{folder}/items")
        sales = spark.read.schema("item long, id long").parquet(f"{folder}/sales")
        items = spark.read.schema("item long, kind long").orc(f"{folder}/items")

        for key, value in settings.items():
            spark.conf.set(f"spark.sql.{key}", value)
        spark.sparkContext.setJobDescription(name)
        joined = sales.join(items.where(f"kind = {day % 5}"), "item")
        joined.groupBy("kind").sum("id").write.mode("overwrite").json(f"{folder}/report")
        for key in settings:
            spark.conf.unset(f"spark.sql.{key}")


def small(spark: SparkSession) -> None:
    spark.range(0, 1000, 1, 4).repartition(3).write.parquet("/tmp/spark/out/small")


def fail(spark: SparkSession) -> None:
    small(spark)
    spark.range(0, 2, 1, 1).select(f.raise_error(f.lit("bad row"))).collect()


def recover(spark: SparkSession) -> None:
    with contextlib.suppress(Exception):
        fail(spark)
    spark.range(5).collect()


def cancel(spark: SparkSession) -> None:
    """Ends on a join with an empty side, so that adaptive execution drops the slow side."""
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    empty = spark.range(0, 9, 1, 1).where("id * id < 0")
    slow = spark.range(0, 10**12, 1, 1).where("hash(id) = 7")
    empty.join(slow, "id").collect()


def out_of_memory(spark: SparkSession) -> None:
    spark.range(0, 2, 1, 1).selectExpr("size(array_repeat(id, 900000000 + int(id)))").collect()


def killed(spark: SparkSession) -> None:
    small(spark)
    time.sleep(2)
    os.kill(os.getppid(), signal.SIGKILL)
    os._exit(1)


def stream(spark: SparkSession) -> None:
    source = spark.readStream.format("rate").load()
    source.writeStream.format("noop").trigger(once=True).start().awaitTermination()


def dstream(spark: SparkSession) -> None:
    from pyspark.streaming import StreamingContext

    context = StreamingContext(spark.sparkContext, 1)
    context.queueStream([spark.sparkContext.parallelize([1], 1)]).pprint()
    context.start()
    context.awaitTerminationOrTimeout(3)
    context.stop(stopSparkContext=False)


def many_tasks(spark: SparkSession) -> None:
    """Gives the large log that docs/event-logs.md times. It is not kept as a fixture."""
    spark.conf.set("spark.sql.shuffle.partitions", "2")
    for _ in range(20):
        sums = spark.range(0, 400000, 1, 3990).selectExpr("id%100 k", "id").groupBy("k").sum("id")
        sums.write.format("noop").mode("overwrite").save()


def many_plans(spark: SparkSession) -> None:
    """Gives a large log that is nearly all plans: adaptive execution logs one as each stage ends."""
    spark.conf.set("spark.sql.shuffle.partitions", "2")
    spark.conf.set("spark.sql.codegen.wholeStage", "false")
    spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
    columns = [f"total_{n}" for n in range(20)]
    query = f"SELECT id k, {', '.join(f'id {name}' for name in columns)} FROM range(0, 100, 1, 2)"
    for step in range(25):
        sums = ", ".join(f"sum({name}) {name}" for name in columns)
        query = f"SELECT k % {99 - step} k, {sums} FROM ({query}) GROUP BY 1"
    for _ in range(30):
        spark.sql(query).write.format("noop").mode("overwrite").save()


JOBS: list[Callable[[SparkSession], None]] = [
    effects,
    shapes,
    small,
    fail,
    recover,
    cancel,
    out_of_memory,
    killed,
    stream,
    dstream,
    many_tasks,
    many_plans,
]

if __name__ == "__main__":
    job = {job.__name__: job for job in JOBS}[sys.argv[1]]
    job(SparkSession.builder.appName(sys.argv[1]).getOrCreate())
