package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql/cluster"
	"github.com/shufsql/shufsql/internal/cli"
)

// apiKeyVariable is also what Temporal's own command reads. No flag takes the key, which every user could then see.
const apiKeyVariable = "TEMPORAL_API_KEY"

// A connection is the flags that name a cluster.
type connection struct {
	cluster.Config
	useTLS                                bool
	caPath, certPath, keyPath, serverName string
	apiKeyPath                            string
}

func (c *connection) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.Temporal, "temporal", "", "`HOST:PORT` of the Temporal server (required)")
	flags.StringVar(&c.Store, "store", "", "`URL` of the store: s3://BUCKET, or file:///DIR on a shared disk (required)")
	flags.StringVar(&c.Namespace, "namespace", cluster.DefaultNamespace, "`NAME` of the Temporal namespace")
	flags.StringVar(&c.TaskQueue, "task-queue", cluster.DefaultTaskQueue, "`NAME` of this cluster within the namespace")
	flags.BoolVar(&c.useTLS, "tls", false, "connect to Temporal with TLS, as any other TLS flag or an API key implies")
	flags.StringVar(&c.caPath, "tls-ca", "", "trust the authorities in a PEM `FILE`, and not the system's")
	flags.StringVar(&c.certPath, "tls-cert", "", "present the client certificate in a PEM `FILE`")
	flags.StringVar(&c.keyPath, "tls-key", "", "PEM `FILE` of that certificate's key")
	flags.StringVar(&c.serverName, "tls-server-name", "", "`NAME` to expect in the server's certificate, if not its host")
	flags.StringVar(&c.apiKeyPath, "api-key-file", "", "`FILE` that holds a Temporal API key (default $"+apiKeyVariable+")")
}

// with connects for as long as use runs.
func (c *connection) with(command *cobra.Command, use func(*cluster.Client) error) (err error) {
	if c.Temporal == "" || c.Store == "" {
		return cli.Usagef("--temporal and --store are required")
	}
	if c.TLS, err = c.tlsConfig(); err != nil {
		return err
	}
	if c.APIKey, err = c.apiKey(); err != nil {
		return err
	}
	c.Logger = cmp.Or(c.Logger, slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	client, err := cluster.Dial(command.Context(), c.Config)
	if err != nil {
		return err
	}
	return errors.Join(use(client), client.Close())
}

func (c *connection) apiKey() (string, error) {
	if c.apiKeyPath == "" {
		return os.Getenv(apiKeyVariable), nil
	}
	text, err := os.ReadFile(c.apiKeyPath)
	key := strings.TrimSpace(string(text))
	if err == nil && key == "" {
		err = fmt.Errorf("%s holds no API key", c.apiKeyPath)
	}
	return key, err
}

func (c *connection) tlsConfig() (*tls.Config, error) {
	if !c.useTLS && cmp.Or(c.caPath, c.certPath, c.keyPath, c.serverName) == "" {
		return nil, nil
	}
	if (c.certPath == "") != (c.keyPath == "") {
		return nil, cli.Usagef("--tls-cert and --tls-key go together")
	}
	config := &tls.Config{ServerName: c.serverName}
	if c.certPath != "" {
		pair, err := tls.LoadX509KeyPair(c.certPath, c.keyPath)
		if err != nil {
			return nil, fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if c.caPath != "" {
		authorities, err := os.ReadFile(c.caPath)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no PEM certificate", c.caPath)
		}
	}
	return config, nil
}
