package main

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql/cluster"
	"github.com/shufsql/shufsql/internal/cli"
)

func workerCommand() *cobra.Command {
	var (
		c                         connection
		options                   cluster.WorkerOptions
		level                     slog.Level
		logFormat, metricsAddress string
	)
	command := &cobra.Command{Use: "worker [flags]", Short: "Run the cluster's tasks until told to stop", Args: cobra.NoArgs}
	c.add(command)
	readLimits, flags := cli.AddLimits(command), command.Flags()
	flags.StringArrayVar(&options.Allow, "allow", nil, "read tables within the folder or URL prefix `PATH_OR_URL`, and no others; repeatable")
	flags.StringVar(&metricsAddress, "metrics", "", "serve Prometheus metrics at `HOST:PORT`/metrics")
	flags.TextVar(&level, "log-level", slog.LevelInfo, "the least `LEVEL` to log: debug, info, warn or error")
	flags.StringVar(&logFormat, "log-format", "text", "`FORMAT` of the log: text or json")
	command.RunE = func(*cobra.Command, []string) error {
		limits, err := readLimits()
		if err != nil {
			return err
		}
		options.MemoryLimit, options.Threads, options.SpillDirs = limits.MemoryLimit, limits.Threads, limits.SpillDirs
		if c.Logger, err = newLogger(command.ErrOrStderr(), logFormat, level); err != nil {
			return err
		}
		if metricsAddress != "" {
			registry := prometheus.NewRegistry()
			stop, err := serveMetrics(metricsAddress, registry, c.Logger)
			if err != nil {
				return err
			}
			defer stop()
			options.Metrics = registry
		}
		return c.with(command, func(client *cluster.Client) error { return client.Work(command.Context(), options) })
	}
	return command
}

func newLogger(w io.Writer, format string, level slog.Level) (*slog.Logger, error) {
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, cli.Usagef("--log-format takes text or json, not %q", format)
}

// serveMetrics adds those of the process to a registry, and serves it.
func serveMetrics(address string, registry *prometheus.Registry, logger *slog.Logger) (stop func(), _ error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	logger.Info("serving metrics", "address", listener.Addr().String())
	var serving sync.WaitGroup
	serving.Go(func() { logger.Info("stopped serving metrics", "reason", server.Serve(listener)) })
	return func() {
		_ = server.Close() // Serve reports how it ended
		serving.Wait()
	}, nil
}
