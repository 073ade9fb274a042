package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/shufsql/shufsql/internal/cli"
)

func expect(t *testing.T, wantStatus int, wantMessage string, args ...string) {
	t.Helper()
	var out strings.Builder
	if got := cli.Program(program).Run(t.Context(), args, strings.NewReader(""), &out, &out); got != wantStatus || !strings.Contains(out.String(), wantMessage) {
		t.Errorf("%q: got status %d and %q, want %d and %q", args, got, &out, wantStatus, wantMessage)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWrongUsage(t *testing.T) {
	expect(t, 2, "--temporal and --store are required", "query", "SELECT 1")
	expect(t, 2, "--temporal and --store are required", "worker")
	expect(t, 2, "text or json", "worker", "--log-format", "xml")
	expect(t, 2, "--memory-limit takes a size", "worker", "--memory-limit", "plenty")
	expect(t, 2, "accepts 1 arg", "attach")
	expect(t, 2, "unknown command", "wroker")
}

// A gatekeeper is as much of Temporal as it takes to connect, and wants an API key.
type gatekeeper struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (gatekeeper) GetSystemInfo(ctx context.Context, _ *workflowservice.GetSystemInfoRequest) (*workflowservice.GetSystemInfoResponse, error) {
	if !slices.Equal(metadata.ValueFromIncomingContext(ctx, "authorization"), []string{"Bearer sesame"}) {
		return nil, status.Error(codes.PermissionDenied, "wrong API key")
	}
	return &workflowservice.GetSystemInfoResponse{}, nil
}

func TestTLSAndAPIKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(apiKeyVariable, "")
	// Its certificate signs itself, and names 127.0.0.1 and example.com.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	certificate := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	must(t, os.WriteFile("cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o600))
	must(t, os.WriteFile("key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	must(t, os.WriteFile("api-key", []byte("sesame\n"), 0o600))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAnyClientCert})))
	workflowservice.RegisterWorkflowServiceServer(server, gatekeeper{})
	go func() { _ = server.Serve(listener) }() // until Stop
	t.Cleanup(server.Stop)

	sweep := func(flags string) []string {
		return append([]string{"sweep", "--temporal", listener.Addr().String(), "--store", "file://" + filepath.ToSlash(t.TempDir())}, strings.Fields(flags)...)
	}
	const mutual = "--tls-ca cert --tls-cert cert --tls-key key"
	expect(t, 0, "", sweep(mutual+" --api-key-file api-key")...)
	expect(t, 1, "wrong API key", sweep(mutual)...)
	t.Setenv(apiKeyVariable, "sesame")
	expect(t, 0, "", sweep(mutual)...)
	expect(t, 1, "unknown authority", sweep("")...)
	expect(t, 1, "not other.test", sweep(mutual+" --tls-server-name other.test")...)
	expect(t, 1, "connecting to Temporal", sweep("--tls-ca cert")...)
	expect(t, 1, "holds no PEM certificate", sweep("--tls-ca key")...)
	expect(t, 2, "go together", sweep("--tls-cert cert")...)
}

func TestNothingElseLinksTemporal(t *testing.T) {
	const format = `{{range .Deps}}{{if eq . "go.temporal.io/sdk/internal"}}{{$.ImportPath}} {{end}}{{end}}`
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", format, "../../...").Output()
	must(t, err)
	const module = "github.com/shufsql/shufsql"
	if got, want := strings.Fields(string(out)), []string{module + "/cluster", module + "/cmd/shufsql-cluster"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
