-- Builds the breadth suite's tables in DuckDB, from the variables n (rows) and seed.

CREATE MACRO draw(i, stream, size) AS (hash(i, stream, getvariable('seed')) % size::UBIGINT)::BIGINT;
CREATE MACRO size_of(divisor) AS greatest(getvariable('n') // divisor, 10);
CREATE MACRO word(i, stream) AS ['amber', 'Birch', 'cedar', 'dune', 'élan', 'fjord', 'grove', 'Heath', 'inlet', 'jetty', 'knoll',
    'loch', 'marsh', 'north', 'oasis', 'plain', 'quay', 'ridge', 'shore', 'tarn'][1 + draw(i, stream, 20)];
CREATE MACRO unless(i, stream, percent, value) AS CASE WHEN draw(i, stream, 100) >= percent THEN value END;

CREATE VIEW facts AS SELECT
    i AS id,
    draw(i, 1, size_of(10))::INTEGER AS item,
    draw(i, 2, 100)::SMALLINT AS shop,
    draw(i, 3, size_of(4)) * 1000003 AS sparse,
    unless(i, 4, 20, draw(i, 5, 5000)::INTEGER) AS units,
    (draw(i, 6, 1000000) / 100)::DECIMAL(12, 2) AS price,
    unless(i, 7, 5, draw(i, 8, 100000000) / 1024) AS weight,
    word(i, 9) AS tag,
    unless(i, 10, 10, word(i, 11) || ' ' || word(i, 12) || '-' || draw(i, 13, 1000) || ' ' || word(i, 14)) AS title,
    'SKU-' || draw(i, 1, size_of(10)) AS code,
    DATE '2015-01-01' + draw(i, 15, 3650)::INTEGER AS day,
    TIMESTAMP '2024-01-01' + to_microseconds(i * 3000000 + draw(i, 16, 3000000)) AS moment,
    draw(i, 17, 3) = 0 AS flag
FROM range(size_of(1)) t(i);

CREATE VIEW items AS SELECT
    i::INTEGER AS item, 'SKU-' || i AS code, word(i, 18) AS kind, draw(i, 19, 100)::SMALLINT AS shop,
    TIMESTAMP '2024-01-01' + to_microseconds(i * 30000000) AS opened, draw(i, 20, 60)::INTEGER AS span
FROM range(size_of(10)) t(i);

-- Written with zstd, the second format version and large row groups. Its decimal is stored as bytes.
CREATE VIEW packed AS SELECT id, item, shop, units, weight, title, moment, (price * 1000003)::DECIMAL(30, 4) AS amount FROM facts;

-- Written as a file for each shop.
CREATE VIEW shards AS SELECT id, shop, price, tag FROM facts;

CREATE VIEW notes AS SELECT i AS id, repeat(md5(i::VARCHAR) || ' ' || word(i, 21) || ' ', 5 + draw(i, 22, 20)) AS body FROM range(size_of(40)) t(i);

CREATE VIEW wide AS SELECT i AS id, unnest(a), unnest(b), unnest(c), unnest(d), unnest(e) FROM (SELECT i,
    {a0: draw(i, 30, 10), a1: draw(i, 31, 1000), a2: draw(i, 32, 100000), a3: word(i, 33), a4: draw(i, 34, 999) / 8, a5: word(i, 35), a6: draw(i, 36, 2), a7: i % 7} AS a,
    {b0: draw(i, 40, 10), b1: draw(i, 41, 1000), b2: draw(i, 42, 100000), b3: word(i, 43), b4: draw(i, 44, 999) / 8, b5: word(i, 45), b6: draw(i, 46, 2), b7: i % 11} AS b,
    {c0: draw(i, 50, 10), c1: draw(i, 51, 1000), c2: draw(i, 52, 100000), c3: word(i, 53), c4: draw(i, 54, 999) / 8, c5: word(i, 55), c6: draw(i, 56, 2), c7: i % 13} AS c,
    {d0: draw(i, 60, 10), d1: draw(i, 61, 1000), d2: draw(i, 62, 100000), d3: word(i, 63), d4: draw(i, 64, 999) / 8, d5: word(i, 65), d6: draw(i, 66, 2), d7: i % 17} AS d,
    {e0: draw(i, 70, 10), e1: draw(i, 71, 1000), e2: draw(i, 72, 100000), e3: word(i, 73), e4: draw(i, 74, 999) / 8, e5: word(i, 75), e6: draw(i, 76, 2), e7: i % 19} AS e
FROM range(size_of(10)) t(i));

CREATE VIEW carts AS SELECT
    i AS id, {shop: draw(i, 80, 100), tag: word(i, 81)} AS origin, [draw(i, 82 + k, 1000) FOR k IN range(draw(i, 90, 8))] AS lines,
    '{"user": {"id": ' || draw(i, 91, 5000) || '}, "tag": "' || word(i, 92) || '"}' AS payload
FROM range(size_of(5)) t(i);
