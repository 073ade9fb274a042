"""Times Spark in local mode, or Polars, on the skew suite, and checks the answers against shufsql's.

Usage: python peers.py spark|polars FOLDER [RUNS [THREADS]]

FOLDER holds the suite's tables, and bin/shufsql must exist: `go run -C bench . --suite skew` makes both.
All queries share one session, whose start is not timed.
"""
import csv
import math
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
TABLES = "events users orders devices follows".split()


def spark(folder, threads):
    from pyspark.sql import SparkSession

    session = SparkSession.builder.master(f"local[{threads}]").config("spark.driver.memory", "12g").getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    for table in TABLES:
        session.read.parquet(f"{folder}/{table}.parquet").createTempView(table)

    def run(sql):
        sql = re.sub(r"quantile_disc\((\w+), ([\d.]+)\)", r"percentile_disc(\2) WITHIN GROUP (ORDER BY \1)", sql)
        return session.sql(sql).collect()

    return run


def polars(folder, threads):
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    context = polars.SQLContext({table: polars.scan_parquet(f"{folder}/{table}.parquet") for table in TABLES})
    return lambda sql: context.execute(sql).collect(engine="streaming").rows()


def same(value, text):
    """Spark's mean of decimals has six places."""
    if value is None or isinstance(value, str) or hasattr(value, "isoformat"):
        return text.rstrip("0") == ("" if value is None else str(value)).rstrip("0")
    return math.isclose(float(value), float(text), rel_tol=1e-12, abs_tol=1e-6)


def agrees(rows, sql, folder):
    """The engines put NULL at different ends, so rows are matched by their first column."""
    printed = subprocess.check_output([HERE / "bin/shufsql", "query", sql, "--dir", folder], text=True)
    want = sorted(list(csv.reader(printed.splitlines()))[1:])
    got = sorted(rows, key=lambda row: "" if row[0] is None else str(row[0]))
    return len(got) == len(want) and all(same(*pair) for both in zip(got, want) for pair in zip(*both))


def main(engine, folder, runs="3", threads=os.cpu_count()):
    run = {"spark": spark, "polars": polars}[engine](folder, threads)
    for entry in (HERE / "internal/workload/skew/queries.sql").read_text().split("-- name: ")[1:]:
        name, sql = entry.strip().rstrip(";").split("\n", 1)
        try:
            seconds = []
            for _ in range(int(runs)):
                start = time.perf_counter()
                rows = run(sql)
                seconds.append(time.perf_counter() - start)
            outcome = f"{1000 * statistics.median(seconds):8.0f} ms" + ("" if agrees(rows, sql, folder) else ", with another answer")
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in Polars is no Exception, and one query does not stop the rest
            outcome = "FAILED: " + str(error).splitlines()[0]
        print(f"{name:24}{outcome}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
