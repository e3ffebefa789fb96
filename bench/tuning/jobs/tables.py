"""Writes the tables that the jobs read. Every value is a hash of its row's id, so the data never varies."""

from pathlib import Path

from pyspark.sql import DataFrame, SparkSession


def pick(salt: int, values: int) -> str:
    """SQL for a number below values that looks random."""
    return f"pmod(xxhash64(id, {salt}), {values})"


def zipf(salt: int, values: int) -> str:
    """Like pick, but a number is the more frequent the smaller it is."""
    return f"cast(pow({values}, {pick(salt, 1_000_000)} / 1e6) as long)"


def text(salt: int, length: int) -> str:
    return f"substr(sha2(cast(id + {salt} as string), 512), 1, {length})"


def day(salt: int) -> str:
    return f"date_add(date'1992-01-01', cast({pick(salt, 2400)} as int))"


def prepare(spark: SparkSession) -> None:
    def rows(count: int, files: int, *columns: str) -> DataFrame:
        return spark.range(0, count, 1, files).selectExpr(*columns)

    money = f"cast({pick(9, 100_000)} / 100 as double)"
    tables = {
        "lineitem": rows(
            600_000,
            8,
            f"{pick(1, 150_000)} as l_orderkey",
            f"{pick(2, 50)} + 1 as l_quantity",
            f"{money} as l_extendedprice",
            f"cast({pick(3, 10)} / 100 as double) as l_discount",
            f"substr('ANR', cast({pick(4, 3)} as int) + 1, 1) as l_returnflag",
            f"{day(5)} as l_shipdate",
        ),
        "orders": rows(
            150_000,
            4,
            "id as o_orderkey",
            f"{pick(1, 15_000)} as o_custkey",
            f"{day(2)} as o_orderdate",
            f"{money} as o_totalprice",
            f"{text(3, 48)} as o_comment",
        ),
        "customer": rows(
            15_000, 1, "id as c_custkey", f"{text(1, 18)} as c_name", f"{pick(2, 5)} as c_mktsegment"
        ),
        "sales": rows(
            500_000,
            6,
            f"{pick(1, 60_000)} as item",
            f"{pick(2, 150_000)} as shopper",
            f"{pick(3, 500)} as store",
            f"{day(4)} as sold",
            f"{money} as price",
        ),
        "items": rows(60_000, 2, "id as item", f"{pick(1, 300)} as brand", f"{text(2, 80)} as description"),
        "shoppers": rows(150_000, 2, "id as shopper", f"{pick(1, 50)} as state", f"{text(2, 90)} as address"),
        "stores": rows(500, 1, "id as store", f"{pick(1, 12)} as region"),
        "events": rows(
            320_000,
            6,
            "id",
            f"{pick(1, 10_000)} as visitor",
            f"{pick(2, 86_400)} as second",
            f"{text(3, 64)} as page",
        ),
        "clicks": rows(
            200_000,
            8,
            "id",
            f"if({pick(1, 100)} < 30, 0, {pick(2, 150_000)}) as shopper",
            f"{text(3, 24)} as url",
        ),
        "links": rows(250_000, 4, f"{pick(1, 25_000)} as source", f"{zipf(2, 25_000)} as target"),
        "readings": rows(300_000, 600, f"{pick(1, 2000)} as sensor", f"{money} as value", f"{day(2)} as day"),
    }
    for name, table in tables.items():
        if not Path("data", name, "_SUCCESS").exists():
            table.write.mode("overwrite").parquet(f"data/{name}")
    if not Path("data/books/_SUCCESS").exists():
        words = ", ".join(f"concat('w', {zipf(salt, 50_000)})" for salt in range(12))
        rows(60_000, 4, f"concat_ws(' ', {words})").write.mode("overwrite").text("data/books")
