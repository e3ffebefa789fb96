"""A nightly sales report: number each customer's orders, then write three tables from them."""

import sys

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as f


def order_history(spark: SparkSession, data: str) -> DataFrame:
    by_customer = Window.partitionBy("customer_id").orderBy("day", "order_id")
    return (
        spark.read.parquet(f"{data}/orders")
        .join(spark.read.parquet(f"{data}/customers"), "customer_id")
        .withColumn("nth_order", f.row_number().over(by_customer))
        .withColumn("days_since_last", f.datediff("day", f.lag("day").over(by_customer)))
    )


def main(data: str, output: str) -> None:
    spark = SparkSession.builder.appName("sales-report").getOrCreate()
    history = order_history(spark, data).cache()
    revenue = f.sum("cents").alias("cents")
    tables = {
        "daily_revenue": history.groupBy("day", "region").agg(revenue),
        "first_purchases": history.where("nth_order = 1").groupBy("product_id").agg(revenue),
        "repeat_gaps": history.groupBy("segment", "days_since_last").count(),
    }
    for name, table in tables.items():
        table.write.mode("overwrite").parquet(f"{output}/{name}")
    spark.stop()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
