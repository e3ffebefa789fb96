"""Writes a shop's orders and customers as Parquet. The same size always gives the same rows."""

import sys

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as f


def scattered(salt: int, limit: int) -> Column:
    """A number below limit that follows from the row's id alone."""
    return f.pmod(f.xxhash64("id", f.lit(salt)), f.lit(limit))


def main(folder: str, order_count: int) -> None:
    spark = SparkSession.builder.appName("shop-data").getOrCreate()
    customer_count = max(order_count // 10, 1)
    spark.range(order_count, numPartitions=8).select(
        f.col("id").alias("order_id"),
        scattered(1, customer_count).alias("customer_id"),
        scattered(2, 2000).alias("product_id"),
        f.date_add(f.lit("2025-01-01").cast("date"), scattered(3, 90).cast("int")).alias("day"),
        (scattered(4, 20000) + 100).alias("cents"),
    ).write.mode("overwrite").parquet(f"{folder}/orders")
    spark.range(customer_count, numPartitions=2).select(
        f.col("id").alias("customer_id"),
        f.concat(f.lit("region-"), scattered(5, 40)).alias("region"),
        f.concat(f.lit("segment-"), scattered(6, 6)).alias("segment"),
    ).write.mode("overwrite").parquet(f"{folder}/customers")
    spark.stop()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
