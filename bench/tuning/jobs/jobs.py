"""The benchmark's jobs. None sets a Spark key or a partition count that a setting could decide."""

import sys
from itertools import cycle
from operator import add, itemgetter
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import expr, udf

# How many of the six files of sales there are on successive nights.
NIGHTS = cycle([6, 3, 5, 4, 3, 6, 4])


def view(spark: SparkSession, *names: str) -> None:
    for name in names:
        spark.read.parquet(f"data/{name}").createTempView(name)


def drain(rows: DataFrame) -> None:
    rows.write.format("noop").mode("overwrite").save()


def remote(key: str, every: int, milliseconds: int) -> str:
    """SQL that waits on one row in so many, as a remote call does, so that two cores can stand for many."""
    sleep = f"reflect('java.lang.Thread', 'sleep', cast({milliseconds} as bigint))"
    return f"if(pmod({key}, {every}) = 0, {sleep}, '')"


def tpch(spark: SparkSession) -> None:
    """Two queries in the manner of TPC-H's third and eighteenth."""
    view(spark, "lineitem", "orders", "customer")
    spark.sql("""
        select l_orderkey, o_orderdate, sum(l_extendedprice * (1 - l_discount)) as revenue
        from lineitem join orders on l_orderkey = o_orderkey join customer on o_custkey = c_custkey
        where c_mktsegment = 1 and o_orderdate < '1997-03-15' and l_shipdate > '1993-03-15'
        group by all order by revenue desc limit 10""").collect()
    spark.sql("""
        select c_name, o_orderkey, o_totalprice, quantity
        from (select l_orderkey, sum(l_quantity) as quantity from lineitem group by all)
        join orders on l_orderkey = o_orderkey join customer on o_custkey = c_custkey
        where quantity > 150 order by o_totalprice desc limit 100""").collect()


def skewed_join(spark: SparkSession) -> None:
    """Three clicks in ten belong to the anonymous shopper, and joined rows are looked up remotely."""
    view(spark, "clicks", "shoppers")
    lookup = remote("id + state", 100, 3)
    drain(spark.sql(f"select url, address, {lookup} from clicks join shoppers using (shopper)"))


def window(spark: SparkSession) -> None:
    """Splits each visitor's events into visits."""
    view(spark, "events")
    drain(
        spark.sql("""
        select visitor, page, sum(if(gap > 1800, 1, 0)) over (partition by visitor order by second) as visit
        from (select *, second - lag(second) over (partition by visitor order by second) as gap
              from (select visitor, second, repeat(page, 8) as page from events))
        """)
    )


def remote_report(spark: SparkSession) -> None:
    """Reads a few remote shards side by side, and then works through the result on the driver."""
    shards = spark.range(0, 6, 1, 6).selectExpr(f"id % 3 + length({remote('id', 1, 900)}) as region")
    regions = shards.groupBy("region").count().collect()
    for row in regions[:2]:
        drain(spark.range(0, 4, 1, 4).selectExpr(remote("id", 1, 300), str(row.region)))


def cohorts(spark: SparkSession) -> None:
    """Caches each shopper's history, and makes two reports from it."""
    view(spark, "sales")
    spark.sql("""
        select shopper, min(sold) as joined, count(*) as visits, sum(price) as spent
        from sales where store < 150 group by all""").cache().createTempView("history")
    spark.sql("select year(joined), count(*), avg(spent) from history group by all").collect()
    spark.sql("select visits, max(spent) from history group by all").collect()


def catalogue(spark: SparkSession) -> None:
    """Translates items remotely as they are read, and then sends each brand's list to a remote index."""
    view(spark, "items")
    items = spark.sql(f"select brand, concat(description, {remote('item', 150, 4)}) as text from items")
    brands = items.groupBy("brand").agg(expr("max(text) as headline"), expr("count(*) as size"))
    drain(brands.selectExpr("headline", remote("brand + size", 1, 3)))


def brand_affinity(spark: SparkSession) -> None:
    """Pairs up each shopper's purchases, and keeps the five brands most often bought after each brand."""
    view(spark, "sales", "items")
    spark.sql("select shopper, sold, brand from sales join items using (item)").createTempView("bought")
    drain(
        spark.sql("""
        with pairs as (
            select earlier.brand, later.brand as next_brand, count(*) as times
            from bought earlier join bought later
            on earlier.shopper = later.shopper and earlier.sold < later.sold group by all)
        select * from (
            select *, row_number() over (partition by brand order by times desc, next_brand) as place
            from pairs)
        where place <= 5""")
    )


def reconcile(spark: SparkSession) -> None:
    """Fetches many ledger pages and a few slow bank statements at once, and posts their differences."""
    ledger = spark.range(0, 240, 1, 24).selectExpr(
        "id as payment", f"id % 97 + length({remote('id', 10, 450)}) as booked"
    )
    banks = spark.range(0, 240, 1, 4).selectExpr(
        "id as payment", f"id % 89 + length({remote('id', 60, 900)}) as settled"
    )
    matched = ledger.join(banks, "payment", "full")
    drain(matched.selectExpr("payment", "booked - settled as difference", remote("payment", 20, 50)))


def star_join(spark: SparkSession) -> None:
    """A query in the manner of TPC-DS: one fact table and three dimensions."""
    view(spark, "sales", "items", "shoppers", "stores")
    spark.sql("""
        select brand, state, region, sum(price) as total
        from sales join items using (item) join shoppers using (shopper) join stores using (store)
        where sold > '1994-01-01' group by all order by total desc limit 100""").collect()


def sort(spark: SparkSession) -> None:
    view(spark, "events")
    drain(spark.sql("select id, page, repeat(page, 8) as body from events order by page"))


def pagerank(spark: SparkSession) -> None:
    view(spark, "links")
    links = spark.sql("select source, target, count(*) over (partition by source) as fan from links").cache()
    ranks = links.selectExpr("source", "1.0d as rank").distinct()
    for _ in range(2):
        shares = links.join(ranks, "source").selectExpr("target as source", "rank / fan as share")
        ranks = (
            shares.groupBy("source").sum("share").selectExpr("source", "0.15 + 0.85 * `sum(share)` as rank")
        )
    drain(ranks)


def small_files(spark: SparkSession) -> None:
    view(spark, "readings")
    drain(spark.sql("select sensor, year(day), avg(value), max(value) from readings group by all"))


def word_count(spark: SparkSession) -> None:
    words = spark.sparkContext.textFile("data/books").flatMap(str.split)
    words.map(lambda word: (word, 1)).reduceByKey(add).top(10, itemgetter(1))


def python_udf(spark: SparkSession) -> None:
    """Scores each visitor's pages in Python, after a shuffle."""

    def score(pages: list[str]) -> int:
        return sum(len(set(page)) for page in pages)

    view(spark, "events")
    visitors = spark.sql(
        "select visitor, collect_list(page) as pages from events where id % 2 = 0 group by all"
    )
    drain(visitors.select("visitor", udf(score, "long", useArrow=False)("pages")))


def enrich(spark: SparkSession) -> None:
    """Calls a remote service for groups of rows, which adaptive execution merges into few tasks."""
    view(spark, "links")
    pages = spark.sql("select source, count(*) as links from links group by all")
    drain(pages.selectExpr("source", remote("source + links", 25, 3)))


def hot_item(spark: SparkSession) -> None:
    """One sale in six is of the same item, and each is priced remotely once it has been joined."""
    view(spark, "sales")
    price_sales(spark)


def hot_item_varying(spark: SparkSession) -> None:
    """Like hot_item, but each run has from half to all of the sales."""
    files = sorted(str(file) for file in Path("data/sales").glob("*.parquet"))
    spark.read.parquet(*files[: next(NIGHTS)]).createTempView("sales")
    price_sales(spark)


def price_sales(spark: SparkSession) -> None:
    view(spark, "items")
    spark.sql("select if(store % 6 = 0, 7, item) as item, shopper from sales").createTempView("sold")
    price = remote("shopper + brand", 200, 3)
    drain(spark.sql(f"select description, {price} from sold left join items using (item)"))


def remote_etl(spark: SparkSession) -> None:
    """Loads a remote table in uneven pieces, and sends a summary of it back."""
    pieces = spark.range(0, 12, 1, 12).selectExpr("id % 4 as kind", f"{remote('id', 5, 700)} as slow")
    loaded = pieces.selectExpr("kind", f"length(slow) + length({remote('kind', 1, 300)}) as size")
    drain(loaded.groupBy("kind").sum("size").selectExpr(remote("kind", 1, 200)))


def regional_sales(spark: SparkSession) -> None:
    """A sibling of star_join."""
    view(spark, "sales", "shoppers", "stores")
    spark.sql("""
        select region, state, year(sold), count(distinct item), avg(price)
        from sales join shoppers using (shopper) join stores using (store) group by all""").collect()


def remote_documents(spark: SparkSession) -> None:
    """Each task holds a large document while it waits, in memory that Spark does not count."""
    document = "repeat('x', cast(150000000 + id as int))"
    drain(spark.range(0, 8, 1, 8).selectExpr(f"substr({document}, 1 + length({remote('id', 1, 1500)}), 1)"))


if __name__ == "__main__":
    globals()[sys.argv[1]](SparkSession.builder.getOrCreate())
