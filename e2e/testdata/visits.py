"""Counts each page's visitors, and writes them as CSV."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

spark = SparkSession.builder.getOrCreate()
visits = spark.read.csv(sys.argv[1], schema="visitor INT, page INT")
pages = visits.groupBy("page").agg(f.countDistinct("visitor").alias("visitors"))
pages.write.mode("overwrite").csv(sys.argv[2])
