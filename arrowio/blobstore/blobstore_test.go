package blobstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// useEndpoint keeps a test from the machine's AWS settings, and from any host but a local one.
func useEndpoint(t *testing.T, endpoint string) {
	address, err := url.Parse(endpoint)
	if err != nil || !net.ParseIP(address.Hostname()).IsLoopback() {
		t.Fatalf("%q is not a loopback endpoint", endpoint)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "shufsql", "AWS_SECRET_ACCESS_KEY": "shufsql-test", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
	} {
		t.Setenv(name, value)
	}
}

// A server records its requests, and lets a test answer some of them.
type server struct {
	*httptest.Server
	intercept atomic.Pointer[func(w http.ResponseWriter, r *http.Request) (answered bool)]
	sent      atomic.Int64

	mu       sync.Mutex
	requests []string
}

type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.sent.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

func serve(t *testing.T, handler http.Handler) *server {
	s := new(server)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		s.mu.Unlock()
		if intercept := s.intercept.Load(); intercept == nil || !(*intercept)(w, r) {
			handler.ServeHTTP(countingWriter{w, &s.sent}, r)
		}
	}))
	t.Cleanup(s.Close)
	useEndpoint(t, s.URL)
	return s
}

func (s *server) on(intercept func(w http.ResponseWriter, r *http.Request) bool) {
	s.intercept.Store(&intercept)
}

// take returns the requests and the bytes sent since it was last called.
func (s *server) take() (requests []string, sent int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests, s.sent.Swap(0)
}

func serveS3(t *testing.T) *server { return serve(t, gofakes3.New(s3mem.New()).Server()) }

// makeBucket creates a bucket, and returns a function that puts an object in it.
func makeBucket(t *testing.T, name string) (put func(key string, data []byte)) {
	store, err := connectS3(t.Context(), "s3://"+name, nil)
	must(t, err)
	var client *s3.Client
	store.(*bucketStore).bucket.Load().As(&client)
	_, err = client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	must(t, err)
	return func(key string, data []byte) {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &name, Key: &key, Body: bytes.NewReader(data)})
		must(t, err)
	}
}

// parquetOf returns a file of one row group, in which c0 counts the rows and the other columns hold noise.
func parquetOf(t *testing.T, rows, columns int, props ...pq.WriterProperty) []byte {
	fields := make([]arrow.Field, columns)
	for i := range fields {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: arrow.PrimitiveTypes.Int64}
	}
	builder, rng := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil)), rand.New(rand.NewPCG(1, 1))
	for row := range rows {
		builder.Field(0).(*array.Int64Builder).Append(int64(row))
		for _, field := range builder.Fields()[1:] {
			field.(*array.Int64Builder).Append(rng.Int64N(1000))
		}
	}
	var out bytes.Buffer
	props = append(props, pq.WithDictionaryDefault(false), pq.WithDataPageSize(16<<10))
	table := array.NewTableFromRecords(builder.Schema(), []arrow.RecordBatch{builder.NewRecordBatch()})
	must(t, pqarrow.WriteTable(table, &out, int64(rows), pq.NewWriterProperties(props...), pqarrow.DefaultWriterProps()))
	return out.Bytes()
}

func query(ctx context.Context, sql string) (string, error) {
	engine, err := shufsql.Open(shufsql.Options{AllowAnyPath: true, Threads: 2, MemoryLimit: 256 << 20})
	if err != nil {
		return "", err
	}
	defer func() { _ = engine.Close() }()
	result, err := engine.Query(ctx, sql)
	if err != nil {
		return "", err
	}
	defer result.Release()
	var rows []string
	_, err = arrowio.SpellRows(result, math.MaxInt64, func(row []string) { rows = append(rows, strings.Join(row, " ")) })
	return strings.Join(rows, "; "), err
}

func expect(t *testing.T, sql, want string) {
	t.Helper()
	if got, err := query(t.Context(), sql); got != want || err != nil {
		t.Errorf("%s gives %q (%v), want %q", sql, got, err, want)
	}
}

func refuses(t *testing.T, sql, want string) {
	t.Helper()
	if _, err := query(t.Context(), sql); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Errorf("%s gives the error %v, want one with %q", sql, err, want)
	}
}

func TestFakeS3(t *testing.T) {
	serveS3(t)
	testBucket(t, "lake")
}

// TestS3Server runs against the server on loopback that SHUFSQL_TEST_S3 names, as .ci/with-s3 arranges.
func TestS3Server(t *testing.T) {
	endpoint := os.Getenv("SHUFSQL_TEST_S3")
	if endpoint == "" {
		t.Skip("SHUFSQL_TEST_S3 names no server")
	}
	useEndpoint(t, endpoint)
	bucket := fmt.Sprint("lake", rand.Uint32())
	testBucket(t, bucket)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	refuses(t, "FROM 's3://"+bucket+"/sales'", "403")
}

func testBucket(t *testing.T, bucket string) {
	put, small := makeBucket(t, bucket), parquetOf(t, 10, 1)
	for _, key := range []string{"sales/day=1/a.parquet", "sales/day=1/b c+d%.parquet", "sales/day=2/a.parquet", "sales/_temporary/a.parquet", "delta/a.parquet"} {
		put(key, small)
	}
	put("sales/_SUCCESS", nil)
	put("sales-2/x.csv", []byte("a,b\n1,2\n"))
	put("delta/_delta_log/0.json", []byte("{}"))
	put("large.parquet", parquetOf(t, 700_000, 2, pq.WithPageIndexEnabled(true)))
	for i := range 1010 {
		put(fmt.Sprintf("many/%04d.csv", i), []byte("n\n1\n"))
	}
	in := func(sql string) string { return strings.ReplaceAll(sql, "BUCKET", bucket) }
	expect(t, in("SELECT day, count(*), sum(c0) FROM 's3://BUCKET/sales' GROUP BY day ORDER BY day"), "1 20 90; 2 10 45")
	expect(t, in("SELECT DISTINCT filename FROM 's3a://BUCKET/sales/*/b*.parquet'"), in("s3a://BUCKET/sales/day=1/b c+d%.parquet"))
	expect(t, in("SELECT count(*) FROM read_parquet(['s3://BUCKET/sales/**/a.parquet', 's3://BUCKET/sales/day=2/'])"), "30")
	expect(t, in("FROM 's3://BUCKET/sales-2/x.csv'"), "1 2")
	expect(t, in("SELECT count(*), sum(c0), max(c1) FROM 's3://BUCKET/large.parquet'"), "700000 244999650000 999")
	expect(t, in("SELECT sum(n) FROM 's3://BUCKET/many/*{09,99}.csv'"), "21")
	refuses(t, in("FROM 's3://BUCKET/delta/a*'"), "a Delta table")
	refuses(t, in("FROM 's3://BUCKET/absent.parquet'"), "absent.parquet: file does not exist")
	refuses(t, in("FROM 's3://BUCKET/sales/*.orc'"), "no data files found")
}

func TestOnlyWhatIsNeededIsFetched(t *testing.T) {
	s := serveS3(t)
	put, wide := makeBucket(t, "lake"), parquetOf(t, 50_000, 10, pq.WithPageIndexEnabled(true))
	for _, day := range []string{"1", "2"} {
		put("t/day="+day+"/a.parquet", wide)
	}
	for _, c := range []struct {
		sql, want    string
		mostRequests int
		mostShare    float64
	}{
		{"SELECT count(*) FROM 's3://lake/t' WHERE day = 2", "50000", 4, 0.02},
		{"SELECT max(c3) + max(c4) + max(c5) FROM 's3://lake/t' WHERE day > 1", "2997", 5, 0.35},
		{"SELECT count(c7 + c9) FROM 's3://lake/t' AS t WHERE t.day = 2 AND c0 BETWEEN 30000 AND 30009", "10", 9, 0.08},
	} {
		s.take()
		expect(t, c.sql, c.want)
		requests, sent := s.take()
		if len(requests) > c.mostRequests || float64(sent) > c.mostShare*float64(len(wide)) || slices.Contains(requests, "GET /lake/t/day=1/a.parquet") {
			t.Errorf("%s fetched %d of %d bytes by %q", c.sql, sent, len(wide), requests)
		}
	}
}

func TestSmallFilesAreFetchedTogether(t *testing.T) {
	const files, together = 40, 8
	s := serveS3(t)
	put, data := makeBucket(t, "lake"), parquetOf(t, 3000, 2)
	for i := range files {
		put(fmt.Sprintf("t/%02d.parquet", i), data)
	}
	// No page is sent until more are asked for than there are threads.
	var asked atomic.Int64
	enough := make(chan struct{})
	s.on(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.Header.Get("Range"), "bytes=4-") {
			if asked.Add(1) == together {
				close(enough)
			}
			select {
			case <-enough:
			case <-r.Context().Done():
			}
		}
		return false
	})
	expect(t, "SELECT sum(c0), count(DISTINCT filename) FROM 's3://lake/t'", "179940000 40")
	if asked.Load() != files {
		t.Errorf("pages were asked for %d times, want once for each of %d files", asked.Load(), files)
	}
	expect(t, "SELECT c0 FROM 's3://lake/t' LIMIT 1", "0")
	expect(t, "SELECT count(*) FROM 's3://lake/t' a JOIN 's3://lake/t' b USING (c0) WHERE a.filename LIKE '%07%' AND c0 < 5", "200")
}

func TestBucketIsFollowedToItsRegion(t *testing.T) {
	s := serveS3(t)
	makeBucket(t, "lake")("a.parquet", parquetOf(t, 10, 1))
	s.on(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			return false
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		w.WriteHeader(http.StatusMovedPermanently)
		return true
	})
	expect(t, "SELECT sum(c0) FROM 's3://lake/a.parquet'", "45")
	refuses(t, "FROM 's3://nowhere/t'", "NoSuchBucket")
}

// A breakingWriter drops the connection in the middle of a response.
type breakingWriter struct{ http.ResponseWriter }

func (w breakingWriter) Write(data []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(data[:len(data)/2])
	w.ResponseWriter.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func serveBytes(data []byte, version string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"`+version+`"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

func TestFailuresAreRetried(t *testing.T) {
	data, s := parquetOf(t, 20_000, 2), serveS3(t)
	makeBucket(t, "lake")("a.parquet", data)
	for _, address := range []string{"s3://lake/a.parquet", s.URL + "/lake/a.parquet"} {
		var count atomic.Int64
		s.on(func(w http.ResponseWriter, r *http.Request) bool {
			switch n := count.Add(1); {
			case n%3 == 1:
				w.WriteHeader(http.StatusServiceUnavailable)
			case n%3 == 0 && r.Method == http.MethodGet:
				serveBytes(data, "1")(breakingWriter{w}, r)
			default:
				serveBytes(data, "1")(w, r)
			}
			return true
		})
		expect(t, "SELECT sum(c0) FROM '"+address+"'", "199990000")
	}
}

func TestAFileThatChangesIsRefused(t *testing.T) {
	data := parquetOf(t, 20_000, 2)
	var version atomic.Int64
	s := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveBytes(data, fmt.Sprint(version.Add(1)))(w, r) }))
	refuses(t, "SELECT sum(c0) FROM '"+s.URL+"/a.parquet'", "changed during the query")
	refuses(t, "SELECT sum(c0) FROM 's3://lake/a.parquet'", "changed during the query")
}

func TestHTTP(t *testing.T) {
	data, mux := parquetOf(t, 20_000, 2), http.NewServeMux()
	mux.Handle("/a.parquet", serveBytes(data, "1"))
	mux.Handle("/a.csv", serveBytes([]byte("a,b\n1,2\n"), "1"))
	mux.Handle("/moved", http.RedirectHandler("/a.parquet", http.StatusFound))
	mux.HandleFunc("/whole.parquet", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
	s := serve(t, mux)
	for _, path := range []string{"/a.parquet?key=secret", "/moved", "/whole.parquet"} {
		name, _, _ := strings.Cut(path, "?")
		expect(t, "SELECT sum(c0), min(filename) FROM '"+s.URL+path+"'", "199990000 "+s.URL+name)
	}
	expect(t, "FROM '"+s.URL+"/a.csv'", "1 2")
	refuses(t, "FROM '"+strings.Replace(s.URL, "//", "//me:secret@", 1)+"/absent.parquet?key=secret'", s.URL+"/absent.parquet: the server answered 404")
	refuses(t, "FROM '"+s.URL+"/*.parquet'", "cannot expand a glob")
}

func TestHTTPSChecksCertificates(t *testing.T) {
	s := httptest.NewUnstartedServer(serveBytes(parquetOf(t, 10, 1), "1"))
	s.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	s.StartTLS()
	defer s.Close()
	useEndpoint(t, s.URL)
	sql := "SELECT sum(c0) FROM '" + s.URL + "/a.parquet'"
	refuses(t, sql, "certificate")
	defer func(usual func() *http.Transport) { httpTransport = usual }(httpTransport)
	httpTransport = func() *http.Transport { return s.Client().Transport.(*http.Transport) }
	expect(t, sql, "45")
}

func TestAWaitForTheServerCanBeCancelled(t *testing.T) {
	data := parquetOf(t, 20_000, 2)
	ctx, cancel := context.WithCancel(t.Context())
	var count atomic.Int64
	s := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if count.Add(1) <= 2 {
			serveBytes(data, "1")(w, r)
			return
		}
		cancel()
		<-r.Context().Done()
	}))
	if _, err := query(ctx, "SELECT sum(c0) FROM '"+s.URL+"/a.parquet'"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}
