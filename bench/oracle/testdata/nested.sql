-- Values and their spelling
SELECT * FROM t
SELECT l::VARCHAR, w::VARCHAR, f::VARCHAR, s::VARCHAR, m::VARCHAR FROM t
['a b', ' a', 'nUll', 'a''b', 'a"b', 'a\b', '[', 'a:b', 'a=b', 'a ', 'é']
{'a b': 'x,y', 'c''d': NULL, name: [TIMESTAMP '2020-01-01 10:00:00'], i: [INTERVAL 1 DAY], u: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID]}
[['a''\x00'::BLOB]]
[(n, 'a'), NULL]
row(n)
[n, 2.5, NULL]
ARRAY[n, 1]
[170141183460469231731687303715884105::HUGEINT, n]
[{a: n}, {b: 2}, {b: 2.5, A: 3}]
[(1, 2), {a: n, b: 3}]
[(1, 2), (1, 2, 3)]
['2', n]
['a', n]
[]
MAP {}
MAP {[1]: s}
{a: 1, A: 2}
struct_pack(n, t.l)
struct_pack(1)
struct_insert(s, z := n)
struct_insert(s, a := n)
struct_update(s, A := w, z := n)
t
t.x
CASE WHEN n > 1 THEN l ELSE [0.5] END
coalesce(s, {a: 9})
-- Access
s.a
t.s.B
s['c'][1].d
(s).c[-1]
s.z
s[1]
(n, l)[2]
(n, l)[3]
SELECT s.* FROM t
SELECT s.* EXCLUDE (c), n FROM t WHERE s.a = 1
l[n]
w[n]
f[-n]
l[9223372036854775807]
w[-9223372036854775807]
l['1']
l[1.2]
l[n:]
w[:n]
l[n:-2]
w[-9:2]
l[2:0]
w[1:4:2]
l[4:1:-2]
l[1:4:-2]
w[:-:-1]
l[2:-:-1]
l[:2:-1]
l[9:0:-2]
l[1:2:n]
'héllo'[n]
'héllo'[n:-2]
'héllo'[:n]
m['k']
m.z
m[w[1]]
MAP {1: 2}[1.5]
MAP {0.0::DOUBLE: 2}[f[1]]
-- Comparison, grouping and order
SELECT a.n, b.n, a.l < b.l, a.w <= b.w, a.f = b.f, a.f > b.f, a.s >= b.s, a.m <> b.m, a.l IS DISTINCT FROM b.l FROM t a, t b
SELECT n FROM t ORDER BY l, n
SELECT n FROM t ORDER BY w DESC, n
SELECT n FROM t ORDER BY f NULLS FIRST, n DESC
SELECT n FROM t ORDER BY s, m, n LIMIT 4
SELECT s, m, count(*) FROM t GROUP BY ALL
SELECT count(*) FROM t GROUP BY f
SELECT count(DISTINCT f), count(DISTINCT l), min(l), max(l), min(w), max(s), max(m) FROM t
SELECT DISTINCT l FROM t
SELECT a.s, b.w FROM t a FULL JOIN t b ON a.l = b.l AND a.n <> b.n
SELECT a.n, b.n FROM t a JOIN t b USING (f)
SELECT l FROM t UNION SELECT [n] FROM t
SELECT n FROM t WHERE s IN (SELECT s FROM t WHERE n = 3)
SELECT u FROM (VALUES ('f0000000-0000-0000-0000-000000000001'::UUID), (NULL), ('{00000000000000000000000000000002}')) v(u) GROUP BY u ORDER BY u
SELECT min(i), max(i), count(DISTINCT i) FROM (VALUES ([INTERVAL 1 MONTH]), ([INTERVAL 1 HOUR]), ([INTERVAL 30 DAY]), ([INTERVAL 1 YEAR])) v(i)
SELECT n, list(s ORDER BY n), lag(l) OVER (ORDER BY n), rank() OVER (PARTITION BY f ORDER BY n) FROM t GROUP BY n, l, f
greatest([INTERVAL 1 MONTH], [INTERVAL 1 HOUR])
[INTERVAL 1 MONTH] = [INTERVAL 30 DAY]
(n, s.b) IN ((1, 'x'), (2, NULL), (3, 'y'))
(n, s.a) NOT IN ((1, 1))
(n, 2) < (1, n)
(n, DATE '2020-01-01') IN ((1, '2020-01-01'))
(DATE '2020-01-01', n) < ('2020-01-02', 2)
l = ['1', '2']
l = '[1, 2]'
l BETWEEN [1] AND [3]
s = {b: 'x', a: 1, c: [{d: 1.5}]}
l = n
-- Casts
l::DOUBLE[]
l::VARCHAR[]
w::INTEGER[]
TRY_CAST(w AS INTEGER[])
TRY_CAST(f AS INTEGER[])
s::STRUCT(b VARCHAR, z INTEGER, c STRUCT(d INTEGER)[])
s::STRUCT(z INTEGER)
TRY_CAST(s AS STRUCT(b INTEGER, a VARCHAR))
(n, n)::STRUCT(x VARCHAR, y BIGINT)
(n, n)::STRUCT(x VARCHAR)
{a: n, b: 2}::MAP(VARCHAR, DOUBLE)
m::MAP(VARCHAR, VARCHAR)
TRY_CAST(m AS MAP(INTEGER, INTEGER))
MAP {1.1: 1, 1.2: 2}::MAP(INTEGER, INTEGER)
l::INTEGER
n::INTEGER[]
NULL::STRUCT(a INTEGER[])
w::VARCHAR::VARCHAR[]
f::VARCHAR::DOUBLE[]
s::VARCHAR::STRUCT(a INTEGER, b VARCHAR, c STRUCT(d DOUBLE)[])
m::VARCHAR::MAP(VARCHAR, BIGINT)
' [1, 2 , null,NULL] '::INTEGER[]
'[a, "b,c", ''d\''e'', [x,y] z, , ''null'', a\,b, {a,b}, (a,b)]'::VARCHAR[]
'[1,]'::VARCHAR[]
'[ ]'::VARCHAR[]
'[a"b,c"d, [''a'', "b\"c"]]'::VARCHAR[]
'[[1], [], NULL, "[2]"]'::INTEGER[][]
TRY_CAST('[1,x]' AS INTEGER[])
TRY_CAST('[1' AS INTEGER[])
TRY_CAST('[a][b]' AS VARCHAR[])
TRY_CAST('[it''s]' AS VARCHAR[])
'{a: 1, "b": [2]}'::STRUCT(a INTEGER, b INTEGER[], c INTEGER)
'{z: 1}'::STRUCT(a INTEGER)
'{}'::STRUCT(a INTEGER)
'(1)'::STRUCT(a INTEGER, b INTEGER)
'(1,)'::TUPLE(INTEGER)
'{a=1, a=2}'::MAP(VARCHAR, INTEGER)
'{NULL=1}'::MAP(VARCHAR, INTEGER)
'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID::BLOB::UUID
TRY_CAST('a0eebc99' AS UUID)
-- Lists
len(l)
length(w)
array_length(s.c, 1)
cardinality(l)
len(m)
l.list_sort().len()
ARRAY(SELECT unnest(l) AS x ORDER BY x)
l || [n]
w || NULL::VARCHAR[]
list_concat(l, NULL, [2.5], l)
concat(w, w)
l || w
concat('a', l)
list_append(l, n)
list_prepend('q', w)
list_append(NULL, n)
list_contains(l, n)
list_contains(w, 'a')
list_contains(f, 0)
list_contains(s.c, {d: 1.5})
list_contains(w, 1)
n IN l
contains(l, 2.0)
list_position(l, n)
list_position(l, NULL)
list_position(f, 'nan')
list_sort(list_distinct(l))
list_sort(list_distinct(w))
len(list_distinct(f || [0.0]))
list_unique(w)
list_sort(list_intersect(l, [n, 3, NULL]))
list_has_any(l, [n])
list_has_all(l, [n, 1])
l && [1]
l @> [1, 2]
[n] <@ l
list_sort(l)
list_sort(w, 'descending')
list_sort(f, 'DESC', 'NULLS FIRST')
list_sort(w, 'ASC', 'NULLS FIRST')
list_sort([s, NULL, {a: 0}])
list_sort([INTERVAL 1 MONTH, INTERVAL 1 HOUR, NULL])
list_sort(l, 'x')
list_reverse_sort(l, 'nulls first')
list_reverse(w)
array_pop_back(l)
array_pop_front(w)
flatten([l, NULL, [n]])
flatten([[w]])
flatten(l)
list_sum(l)
list_sum(f)
list_sum([1.5, n])
list_sum([true])
list_sum(w)
list_avg(l)
list_avg([1.25, n])
list_min(l)
list_max(w)
list_max(f)
list_min(s.c)
list_count(l)
list_first(l)
list_last(w)
list_any_value([NULL, n])
list_bool_and([n > 0, true])
list_bool_or([n > 0, NULL])
list_aggregate(l, 'sum')
list_aggregate(l, 'string_agg')
list_aggregate(w, 'string_agg', '|')
array_to_string(l, '-')
array_to_string(w, NULL)
array_to_string([l, l], '-')
string_split(j, ',')
string_split('a,é,', s.b)
string_split(s.b, '')
regexp_split_to_array(j, '[ ,]+')
[regexp_split_to_array('ab cé', p) FOR p IN ['', 'x*', '\s*', '\b', '^a', '$', 'é']]
regexp_split_to_array(s.b, 'X', 'i')
regexp_extract_all(j, '\d*')
regexp_extract_all('a1b', '([a-z])(\d)?', least(n, 2))
regexp_extract_all('a1b', '([a-z])', 2)
regexp_extract_all('A1b', '[a-z]', 0, 'i')
regexp_extract(j, '"(\w)": (\d)?', ['k', 'v'])
regexp_extract(j, '(a)', ['k', 'v'])
range(n)
range(5, n, -2)
range(1, 5, n)
generate_series(n)
generate_series(n, 2, 2)
generate_series(9223372036854775806, 9223372036854775807)
range(DATE '2020-01-31', DATE '2020-05-01', INTERVAL 1 MONTH)
generate_series(TIMESTAMP '2020-01-03', TIMESTAMP '2020-01-01', INTERVAL '-1 day')
range(TIMESTAMP '2020-01-01', 'infinity', INTERVAL 1 DAY)
-- Lambdas
list_transform(l, lambda x: x + n)
list_transform(w, lambda n, i: n || i || t.n)
list_transform(s.c, lambda c: c.d)
list_transform(l, lambda x: list_transform(l, lambda y: x * y + n))
list_transform(l, lambda x: {x: x, w: w})
list_transform(l, lambda x: CASE WHEN x > 1 THEN 'big' END)
list_transform(l, lambda x: 7)
list_transform(NULL, lambda x: x)
list_transform(n, lambda x: x)
list_sum(list_transform(range(5000 * n), lambda x, i: x + i))
SELECT count(DISTINCT list_transform([1, 2], lambda x: random())), count(DISTINCT [[random() FOR y IN [1]] FOR x IN [1]]) FROM t
list_filter(l, lambda x: x > n)
list_filter(w, lambda x, i: i % 2 = 1)
list_filter(l, lambda x: x)
[x + 1 FOR x IN l]
[x || 'a' FOR x IN w IF x <> 'b']
list_reduce(l, lambda a, b: a + b)
list_reduce(l, lambda a, b, i: coalesce(a, 0) + i, 100)
list_reduce(list_append(w, 'z'), lambda a, b, i: concat(a, i, b, n))
list_reduce([1, 2], lambda a, b: a + b * 1.25)
list_reduce(w, lambda a, b: a + coalesce(len(b), 0), 0)
list_reduce(l, lambda a, b: concat(a, b), '')
SELECT list_transform([1, 2], lambda x: x + sum(n)) FROM t
SELECT list_transform([1, 2], lambda x: sum(x)) FROM t
SELECT n + 1 AS k, list_transform(l, lambda x: x + k) FROM t WHERE len(list_filter(l, lambda x: x >= n)) > 0
SELECT (SELECT list_transform([1], lambda x: x + n)) FROM t
-- Maps
map(['a', 'b'], [n, 2])
map(w[:1], l[:1])
map([n, 1], [1, 2])
map([1], l)
map_from_entries([('a', n), ('b', 2)])
map_from_entries(map_entries(m))
map_from_entries([])
map_keys(m)
map_values(m)
map_entries(m)
cardinality(m)
element_at(m, 'z')
element_at(m, NULL)
map_contains(m, 'z')
'k' IN m
map_concat(m, MAP {'k': 9, 'y': n})
map_concat(m, m)
-- Unnest
SELECT n, unnest(l) FROM t
SELECT unnest(l) + n, unnest(w), l, unnest(NULL), generate_subscripts(l, 1) FROM t
SELECT unnest(s) FROM t
SELECT n, unnest(s.c, recursive := true) FROM t
SELECT unnest({a: 1, b: {c: 2}, d: [1]}, recursive := true), unnest((1, 2))
SELECT unnest([[l, [n]], [[7]]], max_depth := 2), unnest([7, 8, 9]) FROM t
SELECT unnest([l, [n]], recursive := true), unnest([7, 8, 9]) FROM t
SELECT unnest(unnest([l])) FROM t
SELECT unnest(m) FROM t
SELECT unnest(s) + 1 FROM t
SELECT 1 FROM t WHERE unnest(l) = 1
SELECT sum(unnest(l)) FROM t
SELECT sum(unnest(l)) OVER () FROM t
SELECT unnest(l), row_number() OVER (ORDER BY n) FROM t
SELECT (SELECT unnest(l) AS x ORDER BY x LIMIT 1) FROM t
SELECT unnest(l) AS x, count(*), sum(n) FROM t GROUP BY x
SELECT unnest([count(*), 1]) FROM t ORDER BY 1
SELECT DISTINCT unnest(w) AS x FROM t ORDER BY x LIMIT 3
SELECT x, count(*) FROM (SELECT unnest(range(n * 3000)) % 7 AS x FROM t) WHERE x > 2 GROUP BY x
SELECT * FROM unnest([1, 2])
SELECT u FROM unnest([{a: 1}]) u
SELECT * FROM unnest(['a', 'b']) WITH ORDINALITY
SELECT * FROM unnest(NULL)
SELECT n, unnest FROM t, unnest(l)
SELECT n, u.unnest FROM t, unnest(l) u
SELECT n, x, i FROM t, unnest(w) WITH ORDINALITY u(x, i) WHERE i > 1
SELECT n, x, y FROM t CROSS JOIN unnest(l) a(x), unnest([x, n]) b(y)
SELECT n, c.d FROM t LEFT JOIN LATERAL unnest(s.c) u(c) ON true
SELECT n, x FROM t JOIN unnest(l) u(x) ON x > n
SELECT n, (SELECT sum(x) FROM unnest(l) u(x)) FROM t
SELECT n, (SELECT count(*) FROM (SELECT unnest(f))) FROM t
SELECT n FROM t WHERE EXISTS (SELECT 1 FROM unnest(l) u(x) WHERE x = n)
n = ANY (l)
n > ALL (l)
-- JSON
j -> 'a'
j ->> 'a'
j ->> '$.c'
j -> 'a' -> 'b' ->> 1
j -> n
j ->> '$.a.b[#-1]'
j -> '$[-1].a'
j -> '$[#]'
j -> '/a/b/1'
j -> '/1/0'
j -> '1'
j -> ''
j -> '$[*]'
j ->> '$.*'
j ->> '$[*].a'
j -> ['a', '$.c', 'z']
j -> s.b
j -> '$.'
j -> '$a'
'{"a.b": 1, "@this": 2, "*": 3, "": 4, "#": 5, "a|b": 6, "\u00e9": 7, "a": 8, "a": 9}' ->> ['a.b', '$."a.b"', '@this', '/', '#', 'a|b', 'é', 'a', '?']
'[1, 2.50, 1e2, "\u00e9\/\ud83d\ude00", -0, 123456789012345678901234567890, 1E400, -0.0, true, false]' -> '$'
'{"a": [NaN, inf, -Infinity, nan, 1,], "b": NaN, "c": 2,}' ->> ['a', 'b', 'c', '$.a[0]', '$.a[1]', '$.a[2]', '$.a[3]', '$.a[4]', '$.a[5]']
json_array_length('[NaN, 1, [2,],]')
'[NaN, 1, -inf,]' ->> '$[*]'
'{"a": 1' -> 'a'
json_extract(s, 'b')
[json_valid(x) FOR x IN ['[1,]', '[,]', '[1,,]', '{"a":,}', '', '01', '1 2', 'nul', 'NaN', '"a', '{a: 1}', ' 1 ', '[1]]', '"\x"', j]]
json_array_length(j)
json_array_length(j, '$.a.b')
json_keys(j)
json_keys(j, 'a')
json_type(j)
json_type(j, 'c')
json_type('[1, -1, 1.0, "a", true, null, {}, [], 99999999999999999999999, -0, 18446744073709551615]', '$[*]')
json_type(j, 'a')
json_exists(j, 'a')
json(j)
to_json(t)
to_json({a: 1e100, b: 1e-7, c: 1e20, d: 1e21, e: 0.1::FLOAT, f: 1.50, g: 12345678901234567890.120, h: 12::DECIMAL(5, 0), i: (1, DATE '2020-01-01')})
to_json(MAP {[1]: 'a\x00'::BLOB})
to_json([j::JSON])
json_array(n, 'a', l)
json_object('a', n, 'b', j::JSON)
j::JSON
'x'::JSON
n::JSON
(j::JSON).a.b[0]
(j -> '$.a.b[0]') = 1
(j -> '$.a.b[1]')::DOUBLE
(j -> '$.a.b')::INTEGER[]
TRY_CAST(j::JSON AS VARCHAR[])
TRY_CAST(j -> 'c' AS INTEGER)
TRY_CAST(j::JSON AS MAP(VARCHAR, JSON))
TRY_CAST(j::JSON AS STRUCT(c VARCHAR, z INTEGER))
(j -> 'a')::STRUCT(b DECIMAL(4, 2)[])
'{"a": 1, "z": 2}'::JSON::STRUCT(a INTEGER)
'["1", 2.5, true, null]'::JSON::INTEGER[]
'"2020-01-01"'::JSON::DATE
upper(j -> 'c')
'10'::JSON > 9
-- Text to numbers
[TRY_CAST(x AS DOUBLE) FOR x IN ['0', '-0', '-0.0', '.', '-', '', '.5', '5.', '0.1', '1.2.3', '9007199254740993', '123456.789012345', ' 1', '1e3']]
[TRY_CAST(x AS TINYINT) FOR x IN ['0', '-', '', '127', '128', '-128', '-129', '1.5', '007', '99999999999999999999', '1_0']]
'[0.1, 0.10, 10.0, 0.0000001, 0.000001, -0.5, 1.00, 123456789012345.6, 0.30000000000000004]' -> '$'
SELECT j ->> 'a', j ->> 'c', CASE WHEN n = 1 THEN (j ->> '$.a.b[0]')::INTEGER END, l[1] + 1, (l[1] + 1) * 2 FROM t

-- Statistics and selection
list_median(l)
list_median(w)
list_median(f)
list_median([s, s, NULL])
list_median([l, [1, 2]])
list_median([n / 3, 1.5])
list_median([n * 1.5, -2.0])
list_median([DATE '2020-01-01' + n, DATE '2020-01-02'])
list_median([n > 0, true])
list_mode(l)
list_mode(w)
list_mode(f)
list_mode([s, s, NULL])
list_mode([l, [1, 2]])
list_mode([n / 3, 1.5])
list_mode([n * 1.5, -2.0])
list_mode([DATE '2020-01-01' + n, DATE '2020-01-02'])
list_mode([n > 0, true])
list_histogram(l)
list_histogram(w)
list_histogram(f)
list_histogram([s, s, NULL])
list_histogram([l, [1, 2]])
list_histogram([n / 3, 1.5])
list_histogram([n * 1.5, -2.0])
list_histogram([DATE '2020-01-01' + n, DATE '2020-01-02'])
list_histogram([n > 0, true])
list_grade_up(l)
list_grade_up(w)
list_grade_up(f)
list_grade_up([s, s, NULL])
list_grade_up([l, [1, 2]])
list_grade_up([n / 3, 1.5])
list_grade_up([n * 1.5, -2.0])
list_grade_up([DATE '2020-01-01' + n, DATE '2020-01-02'])
list_grade_up([n > 0, true])
round(list_product(l), 9)
round(list_product(w), 9)
round(list_product([n * 1.5]), 9)
round(list_stddev_samp(l), 9)
round(list_stddev_samp(w), 9)
round(list_stddev_samp([n * 1.5]), 9)
round(list_stddev_pop(l), 9)
round(list_stddev_pop(w), 9)
round(list_stddev_pop([n * 1.5]), 9)
round(list_var_samp(l), 9)
round(list_var_samp(w), 9)
round(list_var_samp([n * 1.5]), 9)
round(list_var_pop(l), 9)
round(list_var_pop(w), 9)
round(list_var_pop([n * 1.5]), 9)
round(list_sem(l), 9)
round(list_sem(w), 9)
round(list_sem([n * 1.5]), 9)
list_aggregate(l, 'MEAN')
list_aggregate(l, 'median')
list_string_agg(w)
list_grade_up(l, 'DESC')
list_grade_up(w, 'DESC', 'NULLS FIRST')
list_select(w, [2, 0, -1, 9, 2, 1])
list_select([s], [1, 2])
list_select(w, l)
list_select(l, [])
list_where(w, [true, false, true, false, true])
list_where(l, [n > 0])
list_where(f, [true])
list_resize(l, abs(n))
list_resize(l, n)
list_resize(w, 3, j)
list_resize([l], 2, l)
list_resize([s], 3)
list_resize(l, 3, 1.7)
repeat(w, n)
repeat([s], 2)
array_push_front(l, n)
list_intersect([1], l)::VARCHAR
char_length(l)
struct_concat(s, {z: n})
struct_concat(s, {A: n})
struct_concat((n, 1), (l, 2))
struct_concat(s, (1, 2))
struct_keys(s)
struct_keys((1, 2))
struct_values(s)
regexp_extract_all(j, '([a-z])(")?', ['x', 'y'])
regexp_extract_all(j, '(A*)', ['x'], 'i')
regexp_extract_all(j, '(a)', ['x', 'y'])
regexp_split_to_array('a,b', w[2])
n IN ()
n NOT IN ()
uuid_extract_timestamp(uuid())
uuid_extract_timestamp(uuidv7()) > TIMESTAMPTZ '2025-01-01'

-- Long lists that rows share, or that differ but for their size
SELECT i, v[i * 7 - 7100], u[i * 7 - 7100] FROM range(2100) r(i), (SELECT list(nullif(i::VARCHAR || repeat(chr(0), i % 3), '6') ORDER BY i) v, list({i: i, s: [i]} ORDER BY i) u FROM range(7000) r(i))
SELECT i, ([repeat('x', i % 3 * 9), repeat('y', 18 - i % 3 * 9)] || v || [''])[(i * 37) % 2400 - 1200] FROM range(900) r(i), (SELECT list(i::VARCHAR ORDER BY i) v FROM range(1100) r(i))
SELECT i, (v[:i // 5 % 90] || ['a long element'] || v[i // 5 % 90 + 1:])[(i * 37) % 200] FROM range(900) r(i), (SELECT list(i::VARCHAR ORDER BY i) v FROM range(1100) r(i))
