"""Writes one table with the default settings of pyarrow, Polars and Spark.

Usage: python write.py [ROWS [FOLDER]]. Then run duckdb.sql in the folder.
"""
import datetime as dt
import glob
import shutil
import sys
import tempfile
from decimal import Context, Decimal

import polars
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

rows = int(sys.argv[1]) if len(sys.argv) > 1 else 36
folder = sys.argv[2] if len(sys.argv) > 2 else "."


def spread(least, greatest, convert=lambda v: v):
    """Both ends of a range, zero, then values from all over it."""
    step = 0x9E3779B97F4A7C15F39CC0605CEDC835
    return lambda i: convert([least, greatest, 0][i] if i < 3 else least + i * step % (greatest - least))


def signed(bits):
    return spread(-(1 << bits - 1), (1 << bits - 1) - 1)


def decimal(precision, scale):
    most, exact = 10**precision - 1, Context(prec=38)
    return pa.decimal128(precision, scale), spread(-most, most, lambda v: Decimal(v).scaleb(-scale, exact))


def floats(i):
    return [float("nan"), float("inf"), float("-inf"), -0.0, 1e-7, 1e20][i] if i < 6 else (i - 20) / 8


def micros(year):
    return int(dt.datetime(year, 1, 1, tzinfo=dt.UTC).timestamp()) * 10**6


columns = {
    "flag": (pa.bool_(), lambda i: i % 3 == 0),
    **{f"i{bits}": (getattr(pa, f"int{bits}")(), signed(bits)) for bits in (8, 16, 32, 64)},
    **{f"u{bits}": (getattr(pa, f"uint{bits}")(), spread(0, (1 << bits) - 1)) for bits in (8, 16, 32, 64)},
    "f32": (pa.float32(), floats),
    "f64": (pa.float64(), floats),
    **{f"dec{p}": decimal(p, s) for p, s in ((4, 1), (9, 2), (18, 6), (20, 0), (38, 10))},
    "label": (pa.string(), lambda i: ["", "plain", "naïve", "日本語", "a,b"][i % 5]),
    "text": (pa.string(), lambda i: f"row {i}"),
    "bytes": (pa.binary(), lambda i: (i * 2654435761).to_bytes(8, "little")[: i % 7]),
    "day": (pa.date32(), spread(-25567, 84006)),
    "local": (pa.timestamp("us"), spread(micros(1901), micros(2200))),
    "instant": (pa.timestamp("us", "UTC"), spread(micros(1901), micros(2200))),
    "nanos": (pa.timestamp("ns"), spread(micros(1901) * 1000, micros(2200) * 1000)),
}
table = pa.table({
    name: pa.array([None if i % 11 == 6 + n % 5 else value(i) for i in range(rows)], kind)
    for n, (name, (kind, value)) in enumerate(columns.items())
})
pq.write_table(table, f"{folder}/pyarrow.parquet")
polars.from_arrow(table).write_parquet(f"{folder}/polars.parquet")

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)
with tempfile.TemporaryDirectory() as scratch:
    # Spark has no nanoseconds, and reading only carries the rows to its writer.
    pq.write_table(table.drop_columns("nanos"), f"{scratch}/in.parquet", store_schema=False)
    spark.read.parquet(f"{scratch}/in.parquet").coalesce(1).write.parquet(f"{scratch}/out")
    shutil.copyfile(glob.glob(f"{scratch}/out/*.parquet")[0], f"{folder}/spark.parquet")
