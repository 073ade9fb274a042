//go:build unix && !race

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestInstallFromGit commits the working tree to a new repository, has go fetch the module from there, and installs
// what it fetched. The two steps are those of "go install ...@latest", kept apart so that the first can have a
// module cache of its own, while the second finds the dependencies in the usual one. Neither can reach a network.
func TestInstallFromGit(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the whole module")
	}
	const module = "github.com/shufsql/shufsql"
	scratch := t.TempDir()
	repository, bin := filepath.Join(scratch, "repository"), filepath.Join(scratch, "bin")
	run := func(dir string, env []string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &stderr
		out, err := command.Output()
		if err != nil {
			t.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
		}
		return string(out)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOWORK", "off")

	git := []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=.", "GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	run("../..", git, "git", "init", "--quiet")
	run("../..", git, "git", "add", "--all")
	run("../..", git, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Snapshot")

	var fetched struct{ Dir string }
	if err := json.Unmarshal([]byte(run(scratch, []string{
		"GOMODCACHE=" + filepath.Join(scratch, "modules"), "GOFLAGS=-modcacherw", "GOPRIVATE=" + module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "mod", "download", "-json", module+"@latest")), &fetched); err != nil {
		t.Fatal(err)
	}
	var directives struct{ Replace, Exclude []any }
	if err := json.Unmarshal([]byte(run(fetched.Dir, nil, "go", "mod", "edit", "-json")), &directives); err != nil || len(directives.Replace)+len(directives.Exclude) > 0 {
		t.Errorf("go install refuses a module with replace or exclude directives: %+v, %v", directives, err)
	}
	// The flags only make it quicker.
	run(fetched.Dir, []string{"CGO_ENABLED=0", "GOBIN=" + bin}, "go", "install", "-gcflags="+module+"/...=-N -l -dwarf=false", "-ldflags=-s", "./cmd/shufsql")

	shufsql := filepath.Join(bin, "shufsql")
	run(scratch, nil, shufsql, "gen", "--skew", "hot", "--rows", "1000", "--users", "10", "data")
	if got := run(scratch, nil, shufsql, "query", "--dir", "data", "--report", "report.html", "SELECT count(*) AS n FROM events JOIN users USING (user_id)"); got != "n\n1000\n" {
		t.Errorf("got %q", got)
	}
	if page, err := os.ReadFile(filepath.Join(scratch, "report.html")); err != nil || !strings.Contains(string(page), "Scan events") {
		t.Errorf("the report is %q, %v", page, err)
	}
}
