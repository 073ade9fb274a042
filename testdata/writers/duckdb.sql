-- Writes DuckDB's own copy of the table, then how DuckDB reads each file: the names, the types and the rows.
SET TimeZone = 'UTC';
COPY (FROM 'pyarrow.parquet') TO 'duckdb.parquet';
CREATE MACRO spelled(path) AS TABLE
    (SELECT concat_ws('|', *COLUMNS(*)) FROM (SELECT alias(COLUMNS(*)) FROM read_parquet(path) LIMIT 1))
    UNION ALL (SELECT concat_ws('|', *COLUMNS(*)) FROM (SELECT typeof(COLUMNS(*)) FROM read_parquet(path) LIMIT 1))
    UNION ALL (SELECT concat_ws('|', *COLUMNS(*)) FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM read_parquet(path)));
COPY (FROM spelled('pyarrow.parquet')) TO 'pyarrow.txt' (HEADER false, QUOTE '');
COPY (FROM spelled('polars.parquet')) TO 'polars.txt' (HEADER false, QUOTE '');
COPY (FROM spelled('spark.parquet')) TO 'spark.txt' (HEADER false, QUOTE '');
COPY (FROM spelled('duckdb.parquet')) TO 'duckdb.txt' (HEADER false, QUOTE '');
