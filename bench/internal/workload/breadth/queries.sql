-- name: scan_count
SELECT count(*) AS n, count(units) AS units, count(title) AS titles FROM facts;

-- name: scan_zstd
SELECT sum(item) AS items, sum(units) AS units, sum(weight) AS weight, max(moment) AS latest, max(title) AS title FROM packed;

-- name: scan_byte_decimal
SELECT shop, sum(amount) AS total, max(amount) AS most FROM packed GROUP BY shop ORDER BY shop;

-- name: scan_many_files
SELECT tag, sum(price) AS total FROM shards WHERE shop % 2 = 0 GROUP BY tag ORDER BY tag;

-- name: scan_wide
SELECT max(COLUMNS(*)) FROM wide;

-- name: scan_long_strings
SELECT count(*) AS n, max(body) AS body FROM notes WHERE body LIKE '%7a fjord%';

-- name: filter_point
SELECT * FROM facts WHERE sparse = 1000003 * 77 ORDER BY id;

-- name: filter_pruned
SELECT count(*) AS n, sum(price) AS total FROM facts WHERE moment >= '2024-01-01 01:00' AND moment < '2024-01-09';

-- name: filter_or_in
SELECT count(*) AS n FROM facts WHERE shop IN (1, 5, 9, 22, 37, 80) OR tag IN ('loch', 'quay') AND units > 4000 OR weight IS NULL;

-- name: filter_like
SELECT count(*) AS n FROM facts WHERE title LIKE '%marsh%-7_ %' OR title ILIKE 'birch heath%';

-- name: group_small_int
SELECT shop, flag, count(*) AS n, avg(price) AS price, min(day) AS day, sum(units) AS units FROM facts GROUP BY ALL ORDER BY ALL;

-- name: group_dense_int
SELECT item, sum(price) AS total FROM facts GROUP BY item ORDER BY total DESC, item LIMIT 10;

-- name: group_string
SELECT code, count(*) AS n, max(tag) AS tag FROM facts GROUP BY code ORDER BY n DESC, code LIMIT 10;

-- name: group_nullable_string
SELECT title, count(*) AS n FROM facts GROUP BY title ORDER BY n DESC, title LIMIT 10;

-- name: group_composite
SELECT day, shop, tag, sum(price) AS total FROM facts GROUP BY ALL ORDER BY total DESC, day, shop, tag LIMIT 10;

-- name: group_float
SELECT weight, count(*) AS n FROM facts GROUP BY weight ORDER BY n DESC, weight LIMIT 10;

-- name: group_wide_decimal
SELECT amount, count(*) AS n FROM packed GROUP BY amount ORDER BY n DESC, amount LIMIT 10;

-- name: group_long_string
SELECT count(*) AS n, max(copies) AS copies FROM (SELECT body, count(*) AS copies FROM notes GROUP BY body);

-- name: group_cube
SELECT shop, tag, flag, sum(price) AS total FROM facts GROUP BY CUBE (shop, tag, flag) ORDER BY ALL;

-- name: distinct_rows
SELECT count(*) AS n FROM (SELECT DISTINCT a0, a1, a3, b0, b3, b4, c6, d5, e7 FROM wide);

-- name: distinct_counts
SELECT tag, count(DISTINCT item) AS items, count(DISTINCT day) AS days FROM facts GROUP BY tag ORDER BY tag;

-- name: aggregate_moments
SELECT shop, stddev(weight) AS spread, var_pop(units) AS variance, corr(weight, id + weight) AS link FROM facts GROUP BY shop ORDER BY shop;

-- name: aggregate_picks
SELECT shop, arg_max(tag, id) AS latest, arg_min(price, moment) AS first, bool_and(flag) AS every, count_if(units > 9) AS some FROM facts GROUP BY shop ORDER BY shop;

-- name: aggregate_filtered
SELECT tag, sum(price) FILTER (flag) AS flagged, sum(CASE WHEN shop < 50 THEN units ELSE 0 END) AS units FROM facts GROUP BY tag ORDER BY tag;

-- name: aggregate_quantiles
SELECT shop, median(weight) AS middle, quantile_disc(units, 0.9) AS high FROM facts GROUP BY shop ORDER BY shop;

-- name: aggregate_approximate
SELECT approx_count_distinct(sparse) > 100 AS many, approx_quantile(price, 0.5) BETWEEN 4000 AND 6000 AS middling FROM facts;

-- name: aggregate_strings
SELECT max(tags) AS tags FROM (SELECT string_agg(tag, ',' ORDER BY id) AS tags FROM facts GROUP BY item);

-- name: join_dense_int
SELECT kind, sum(price) AS total FROM facts JOIN items USING (item) GROUP BY kind ORDER BY kind;

-- name: join_string
SELECT kind, sum(price) AS total FROM facts JOIN items USING (code) GROUP BY kind ORDER BY kind;

-- name: join_composite
SELECT count(*) AS n, sum(span) AS span FROM facts JOIN items USING (item, shop);

-- name: join_large
SELECT count(*) AS n, sum(f.price - p.amount) AS gap FROM facts f JOIN packed p USING (id) WHERE f.shop = p.shop;

-- name: join_left_filtered
SELECT count(*) AS n, count(kind) AS known FROM facts f LEFT JOIN items i ON f.item = i.item AND i.span < 10;

-- name: join_wide_rows
SELECT max(COLUMNS(*)) FROM wide JOIN items ON id = item AND a7 < span;

-- name: join_range
SELECT count(*) AS n, sum(price) AS total FROM (FROM facts WHERE flag) JOIN (FROM items WHERE shop < 10) ON moment >= opened AND moment < opened + to_seconds(span);

-- name: join_asof
SELECT count(*) AS n, sum(span) AS span FROM facts f ASOF JOIN items i ON f.shop = i.shop AND moment >= opened;

-- name: subquery_scalar
SELECT count(*) AS n FROM facts f WHERE price > (SELECT 1.5 * avg(price) FROM facts WHERE item = f.item);

-- name: subquery_in
SELECT count(*) FILTER (item IN (SELECT item FROM items WHERE span < 5)) AS n FROM facts;

-- name: subquery_not_in
SELECT count(*) AS n FROM facts WHERE code NOT IN (SELECT code FROM items WHERE kind < 'f');

-- name: set_union
SELECT count(*) AS n FROM (SELECT item, shop FROM facts UNION SELECT item, shop FROM items);

-- name: set_except
SELECT count(*) AS n FROM (SELECT item, shop FROM items EXCEPT SELECT item, shop FROM facts);

-- name: with_shared
WITH daily AS (SELECT day, shop, sum(price) AS total FROM facts GROUP BY ALL) SELECT count(*) AS n FROM daily a JOIN daily b ON a.shop = b.shop AND a.day = b.day + 7 WHERE a.total > b.total;

-- name: with_recursive
WITH RECURSIVE tree(item, depth) AS (SELECT 0, 0 UNION ALL SELECT i.item, depth + 1 FROM tree t JOIN items i ON (i.item - 1) // 4 = t.item AND i.item > 0) SELECT count(*) AS n, max(depth) AS depth FROM tree;

-- name: sort_ints
SELECT id, sparse FROM facts ORDER BY sparse, id OFFSET 9999990;

-- name: sort_strings
SELECT id, title FROM facts ORDER BY title DESC, id OFFSET 9999990;

-- name: top_wide
SELECT * FROM facts ORDER BY price DESC, id LIMIT 100;

-- name: window_rank
SELECT sum(place * shop) AS total FROM (SELECT shop, rank() OVER (PARTITION BY item ORDER BY price) AS place FROM facts);

-- name: window_lag
SELECT sum(abs(price - previous)) AS moves FROM (SELECT price, lag(price) OVER (PARTITION BY shop ORDER BY moment) AS previous FROM facts);

-- name: window_sliding
SELECT sum(high) AS high, sum(total) AS total FROM (SELECT max(price) OVER w AS high, sum(units) OVER w AS total FROM facts WINDOW w AS (ORDER BY id ROWS BETWEEN 50 PRECEDING AND 50 FOLLOWING));

-- name: window_share
SELECT count(*) AS n FROM (SELECT price, sum(price) OVER (PARTITION BY day) AS total FROM facts) WHERE price * 2000 > total;

-- name: function_arithmetic
SELECT sum(price * (1 - shop / 200) + id % 7) AS a, sum(units // 3 * shop) AS b, sum(price * price) AS c FROM facts;

-- name: function_maths
SELECT sum(sqrt(weight) + ln(weight + 1)) AS a, sum(round(weight, 1)) AS b, sum(floor(price) + abs(units - 2500)) AS c, sum(greatest(units, shop)) AS d FROM facts;

-- name: function_strings
SELECT max(upper(title)) AS a, sum(length(replace(title, 'a', ''))) AS b, max(split_part(title, ' ', 2) || left(code, 6)) AS c, sum(strpos(title, '-')) AS d FROM facts;

-- name: function_regex
SELECT regexp_extract(title, '-([0-9]+) ', 1) AS number, count(*) AS n FROM facts WHERE regexp_matches(title, '^[a-g].*[0-4] (loch|quay|tarn)') GROUP BY ALL ORDER BY ALL;

-- name: function_dates
SELECT date_trunc('month', moment) AS month, dayofweek(day) AS weekday, sum(date_diff('day', day, moment)) AS days, max(moment + INTERVAL 1 MONTH) AS next FROM facts GROUP BY ALL ORDER BY ALL;

-- name: function_formats
SELECT max(strftime(moment, '%d/%m/%Y %H:%M')) AS a, max(price::VARCHAR) AS b, sum(substring(code, 5)::INTEGER) AS c, max(day::VARCHAR::DATE) AS d FROM facts;

-- name: function_hashes
SELECT max(md5(code)) AS digest FROM facts WHERE flag;

-- name: nested_struct
SELECT origin.tag, sum(origin.shop) AS shops, sum(len(lines)) AS lines FROM carts GROUP BY ALL ORDER BY ALL;

-- name: nested_unnest
SELECT line, count(*) AS n FROM (SELECT unnest(lines) AS line FROM carts) GROUP BY line ORDER BY line;

-- name: nested_json
SELECT payload ->> 'tag' AS tag, sum((payload -> 'user' ->> 'id')::INTEGER) AS users FROM carts GROUP BY ALL ORDER BY ALL;

-- name: output_rows
SELECT id, price, weight, title, day, moment FROM facts WHERE shop = 7;
