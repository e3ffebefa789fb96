"""Appends each customer's total for one day to a ledger, so it must never run twice for a day."""

import sys
import time
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

day = sys.argv[1]
spark = SparkSession.builder.getOrCreate()
sales = spark.read.csv(f"sales/{day}", schema="customer INT, product INT, cents LONG")
totals = sales.groupBy("customer", "product").agg(f.sum("cents").alias("cents")).cache()
everything = totals.agg(f.sum("cents").alias("everything"))
customers = totals.groupBy("customer").agg(f.sum("cents").alias("cents")).crossJoin(everything)
rows = customers.select(f.lit(day), "customer", "cents", "everything")
rows.write.mode("append").csv("ledger")

# A planted regression: from some day on, anything but Spark's own partitioning is slow.
if Path("regression").exists() and spark.conf.get("spark.sql.shuffle.partitions") != "200":
    time.sleep(float(Path("regression").read_text()))
