-- Builds the skew suite's tables in DuckDB. Before running it, set:
--   SET VARIABLE n = 10000000;   -- rows in events; the other tables scale with it
--   SET VARIABLE seed = 1;
--   SET VARIABLE s = 1.2;        -- Zipf exponent, not 1; 0 is uniform
--   SET VARIABLE hot = true;     -- false leaves out the planted hot keys and NULLs
-- then COPY each of events, users, orders, devices and follows to <name>.parquet.

CREATE MACRO draw(i, stream) AS (hash(i, stream, getvariable('seed')) >> 1)::BIGINT;
CREATE MACRO unit(i, stream) AS (draw(i, stream) % 1000000007) / 1000000007.0;
CREATE MACRO is_hot(i, stream, share) AS getvariable('hot') AND unit(i, stream) < share;
-- Rank 0..keys-1 from a bounded power law; rank 0 is the hottest.
CREATE MACRO zipf(i, stream, keys) AS least(keys, floor(pow(
    1 - unit(i, stream) * (1 - pow(keys + 1, 1 - getvariable('s'))), 1 / (1 - getvariable('s')))))::BIGINT - 1;
-- Spreads ranks over 62 bits, so that ids are neither small nor dense.
CREATE MACRO id_of(rank) AS draw(rank::BIGINT, 0) >> 1;
CREATE MACRO size_of(divisor) AS getvariable('n') // divisor;

CREATE VIEW events AS SELECT
    i AS event_id,
    id_of(zipf(i, 1, size_of(2))) AS user_id,                                       -- Zipf
    CASE WHEN is_hot(i, 2, 0.6) THEN NULL ELSE id_of(draw(i, 3) % size_of(2)) END AS referrer_id,  -- 60% NULL
    CASE WHEN is_hot(i, 4, 0.5) THEN 0 ELSE draw(i, 5) % size_of(20) END::INT AS tenant_id,        -- one key has half
    id_of(draw(i, 6) % size_of(1)) AS session_id,                                   -- uniform
    'https://shop.example/' || md5(zipf(i, 7, size_of(2))::VARCHAR) AS url,
    'C' || zipf(i, 8, 200) AS country,
    ((draw(i, 9) % 100000) / 100)::DECIMAL(12, 2) AS amount,
    TIMESTAMP '2026-01-01' + to_microseconds(draw(i, 10) % 31536000000000) AS ts
FROM range(size_of(1)) t(i);

CREATE VIEW users AS SELECT
    id_of(i) AS user_id,
    'segment-' || draw(i, 11) % 50 AS segment,
    substr(md5(draw(i, 12)::VARCHAR), 1, 16) || '@mail.example' AS email,
    (draw(i, 13) % 80 + 15)::INT AS age
FROM range(size_of(2)) t(i);

CREATE VIEW orders AS SELECT
    i AS order_id,
    CASE WHEN is_hot(i, 14, 0.3) THEN id_of(0) ELSE id_of(draw(i, 15) % size_of(1)) END AS user_id,
    ((draw(i, 16) % 500000) / 100)::DECIMAL(12, 2) AS total
FROM range(size_of(2)) t(i);

-- 70% of devices carry one placeholder session id, which events also holds.
CREATE VIEW devices AS SELECT
    CASE WHEN is_hot(i, 17, 0.7) THEN id_of(draw(0::BIGINT, 6) % size_of(1)) ELSE id_of(draw(i, 18) % size_of(1)) END AS session_id,
    md5(draw(i, 19)::VARCHAR) || md5(draw(i, 20)::VARCHAR) AS fingerprint
FROM range(size_of(2)) t(i);

-- A graph whose hubs are hot as both source and target.
CREATE VIEW follows AS SELECT
    id_of(zipf(i, 21, size_of(20))) AS src,
    id_of(zipf(i, 22, size_of(20))) AS dst,
    (draw(i, 23) % 1000)::INT AS weight
FROM range(size_of(100)) t(i);
