//go:build unix && !race

package cli

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	_ "github.com/shufsql/shufsql/arrowio/blobstore" // as in the command
)

// notRun matches the only commands in the docs that this test skips: they run the tests or the benchmarks, and so would run it again.
var notRun = regexp.MustCompile(`^(CGO_ENABLED=1 )?go (test|run -C bench) |^\.ci/`)

// TestDocs runs the fenced examples of the README and the manual, each page in a scratch folder. By a fence's language:
//
//	sh       Each command must succeed, unless its comment says "exits 1".
//	console  So must each after a "$ ", and print the lines below it.
//	sql      It runs on the files and tables of testdata/docs/setup.sql.
//	slt      It must pass as a regression test.
func TestDocs(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("../..")
	must(err)
	pages, err := filepath.Glob(checkout + "/docs/*.md")
	must(err)
	fence := regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	for _, page := range append(pages, checkout+"/README.md") {
		blocks := slices.DeleteFunc(fence.FindAllStringSubmatch(read(t, page), -1), func(block []string) bool {
			return slices.Contains([]string{"", "text", "json", "go"}, block[1])
		})
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := newReader(t, checkout)
			for _, block := range blocks {
				r.try(block[1], block[2])
			}
		})
	}
}

// A reader tries the examples of one page.
type reader struct {
	*testing.T
	checkout, dir string
	env           []string
}

func newReader(t *testing.T, checkout string) reader {
	bin, bucket := t.TempDir(), s3mem.New()
	server := httptest.NewServer(gofakes3.New(bucket).Server())
	t.Cleanup(server.Close)
	r := reader{t, checkout, t.TempDir(), append(os.Environ(),
		"SHUFSQL_TEST_AS_COMMAND=1", "PATH="+bin+":"+os.Getenv("PATH"), "CGO_ENABLED=0", "GOBIN="+t.TempDir(), "GOPROXY=off",
		// No example can reach any server but this one.
		"AWS_ENDPOINT_URL_S3="+server.URL, "HTTP_PROXY="+server.URL, "HTTPS_PROXY="+server.URL, "NO_PROXY=", "no_proxy=",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
	)}
	self, err := os.Executable()
	must(err)
	must(os.Symlink(self, bin+"/shufsql"))
	must(os.CopyFS(r.dir+"/testdata", os.DirFS(checkout+"/testdata")))
	r.run("mkdir tables more logs lake && shufsql query -f testdata/docs/setup.sql", "")
	log := read(t, r.dir+"/logs/monday.jsonl.gz")
	must(bucket.CreateBucket("bucket"))
	_, err = bucket.PutObject("bucket", "logs/2024-01/01/a.json.gz", map[string]string{}, strings.NewReader(log), int64(len(log)), nil)
	must(err)
	return r
}

func (r reader) try(language, text string) {
	switch language {
	case "sql":
		r.run("shufsql query --dir tables", text)
	case "slt":
		r.run("cat > example.slt && shufsql test example.slt", text)
	case "sh":
		// A command goes on in the indented lines below it.
		for _, command := range regexp.MustCompile(`(?m)^\S.*(\n[ \t].*)*`).FindAllString(text, -1) {
			r.run(command, "SELECT 1;")
		}
	case "console":
		for _, exchange := range regexp.MustCompile(`(?m)^\$ `).Split(text, -1)[1:] {
			command, want, _ := strings.Cut(exchange, "\n")
			equal(r.T, r.run(command, ""), want)
		}
	default:
		r.Errorf("nothing runs a block of %s", language)
	}
}

func (r reader) run(command, stdin string) (stdout string) {
	if notRun.MatchString(command) {
		return ""
	}
	var stderr strings.Builder
	shell := exec.CommandContext(r.Context(), "bash", "-o", "pipefail", "-c", command)
	shell.Dir, shell.Env, shell.Stdin, shell.Stderr = r.dir, r.env, strings.NewReader(stdin), &stderr
	if strings.HasPrefix(command, "go ") {
		shell.Dir = r.checkout
	}
	want := exitOK
	if strings.Contains(command, "exits 1") {
		want = exitFailed
	}
	out, err := shell.Output()
	if shell.ProcessState.ExitCode() != want {
		r.Errorf("%s\n%s\ngot %v, want status %d\n%s(testdata/docs/setup.sql makes the tables and files of examples)", command, stdin, err, want, &stderr)
	}
	return string(out)
}
