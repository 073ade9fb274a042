-- Makes the files and tables that the SQL examples in the docs name. It runs in a scratch folder.
CREATE VIEW sales AS FROM (VALUES (2023, '01234', 10.50), (2024, '99501', 7.25)) t(year, zip, amount);
COPY sales TO 'sales.parquet';
COPY sales TO 'a.parquet';
COPY sales TO 'more/b.parquet';
COPY sales TO 'lake/sales' (FORMAT parquet, PARTITION_BY year);
COPY sales TO 'sales.csv';
COPY sales TO 'export.txt' (FORMAT csv, DELIMITER ';');
COPY sales TO 'logs/monday.jsonl.gz';
COPY sales TO 'frame.arrow';
COPY (SELECT 1 AS id, ['a', 'b'] AS tags) TO 'events.json';

COPY (SELECT *, day::TIMESTAMP AS ts FROM 'testdata/demo/events.parquet') TO 'tables/events.parquet';
COPY (FROM 'testdata/demo/users.parquet') TO 'tables/users.parquet';
COPY (SELECT 1 AS id, ['a', 'b'] AS tags, {'name': 'a', 'age': 30} AS author) TO 'tables/posts.parquet';
COPY (SELECT 1 AS id, 'north' AS region, DATE '2026-01-01' AS day, [[{'sku': 'x', 'n': 2}]] AS items) TO 'tables/orders.parquet';
COPY (SELECT 'X' AS symbol, TIMESTAMP '2026-01-01 10:00' AS ts, 5 AS shares) TO 'tables/trades.parquet';
COPY (SELECT 'X' AS symbol, TIMESTAMP '2026-01-01 09:00' AS ts, 1.5 AS price) TO 'tables/prices.parquet';
COPY (SELECT 'north' AS region, 2025 AS year, 1.5 AS price) TO 'tables/sales.parquet';
COPY (SELECT 'north' AS region, 1.5 AS "2025", 2.5 AS "2026") TO 'tables/wide.parquet';
