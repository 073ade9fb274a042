package shufsql_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var goSnippet = regexp.MustCompile("(?s)```go\n(.*?)```")

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestAModuleOutsideTheCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("it links a program")
	}
	checkout, err := os.Getwd()
	must(t, err)
	dir := t.TempDir()
	// The same requirements as here, so that the module cache has them all.
	module := strings.Replace(readText(t, "go.mod"), "module github.com/shufsql/shufsql", "module consumer", 1) +
		fmt.Sprintf("require github.com/shufsql/shufsql v0.0.0\nreplace github.com/shufsql/shufsql => %q\n", checkout)
	documented := goSnippet.FindStringSubmatch(readText(t, "docs/regression-tests.md"))[1]
	withoutSalt := strings.NewReplacer("TestQueries", "TestWithoutSalt", "Options{}", `Options{Engine: shufsql.Options{Settings: map[string]string{"aqe_salt_enabled": "false"}}}`,
		"import ", "import \"github.com/shufsql/shufsql\"\nimport ")
	const head = "package main\nimport \"testing\"\n"
	must(t, os.Mkdir(filepath.Join(dir, "testdata"), 0o700))
	for name, text := range map[string]string{
		"go.mod": module, "go.sum": readText(t, "go.sum"), "main.go": readText(t, "testdata/consumer/main.go"),
		"skew_test.go": head + documented, "unsalted_test.go": head + withoutSalt.Replace(documented), "testdata/hot_key.slt": readText(t, "testdata/sql/hot_key.slt"),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	tryGo := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOPROXY=off", "GOWORK=off")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	goCommand := func(args ...string) string {
		output, err := tryGo(args...)
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args, err, output)
		}
		return output
	}
	if output, err := tryGo("test", "-v", "-vet=off"); err == nil ||
		!strings.Contains(output, "--- PASS: TestQueries") || !strings.Contains(output, "--- FAIL: TestWithoutSalt") {
		t.Errorf("the documented regression test should pass, and fail without salt:\n%s", output)
	}
	if got := goCommand("run", ".", filepath.Join(checkout, "testdata/demo")); got != "0 4460\n0 4460\n" {
		t.Errorf("it printed %q", got)
	}
	unwanted := regexp.MustCompile(`(?m)^(go\.temporal\.io|github\.com/(aws|Azure|spf13)|cloud\.google\.com|google\.golang\.org/api|gocloud\.dev)/.*`)
	if linked := goCommand("list", "-deps", "."); unwanted.MatchString(linked) || !strings.Contains(linked, "shufsql/driver") {
		t.Errorf("it links %v", unwanted.FindAllString(linked, -1))
	}
}

func TestGoInTheDocsIsFromExamples(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	examples := squeeze(readText(t, "example_test.go") + readText(t, "driver/example_test.go"))
	for _, page := range []string{"README.md", "docs/embedding.md", "docs/statements.md"} {
		snippets := goSnippet.FindAllStringSubmatch(readText(t, page), -1)
		if len(snippets) == 0 {
			t.Errorf("%s has no Go", page)
		}
		for _, snippet := range snippets {
			if !strings.Contains(examples, squeeze(snippet[1])) {
				t.Errorf("%s: no Example has\n%s", page, snippet[1])
			}
		}
	}
}
