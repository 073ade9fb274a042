package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/collector"
)

// A Connector calls use with a cluster that lasts until it returns.
type Connector func(command *cobra.Command, use func(shufsql.Cluster) error) error

// ClusterQueryCommand returns the query command, with its queries run on a cluster.
func ClusterQueryCommand(std Streams, connect Connector) *cobra.Command {
	q := &query{std: std}
	command := q.command()
	command.RunE = q.through(connect)
	return command
}

// AttachCommand returns a command that prints the result of a query on a cluster.
func AttachCommand(std Streams, connect Connector) *cobra.Command {
	q := &query{std: std, attaches: true}
	command := &cobra.Command{
		Use:               "attach [flags] ID",
		Short:             "Wait for a query whose client has gone, and print its result",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              q.through(connect),
	}
	q.add(command)
	q.addOutput(command)
	return command
}

func (q *query) through(connect Connector) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return connect(command, func(cluster shufsql.Cluster) error {
			q.cluster = cluster
			return q.run(command.Context(), args)
		})
	}
}

// attach prints the result of a query on the cluster. The store does not hold its SQL, so the id stands for that.
func (s *session) attach(ctx context.Context, w io.Writer, id string) error {
	id = strings.TrimSpace(id)
	return s.print(ctx, w, "-- query "+id, func(ctx context.Context) results {
		return func(yield func(*shufsql.Result, error) bool) { yield(s.engine.Attach(ctx, id)) }
	})
}

// AddLimits gives a command that has its process to itself the flags for memory, threads and spill folders.
// It returns a function that reads them, and tunes the garbage collector to suit.
func AddLimits(command *cobra.Command) func() (shufsql.Options, error) {
	var f engineFlags
	f.addProcessLimits(command)
	return func() (shufsql.Options, error) {
		options, err := f.parse()
		options.MemoryLimit = limitOrDefault(options.MemoryLimit)
		collector.Tune(options.MemoryLimit)
		return options, err
	}
}

// Usagef returns an error in the command line.
func Usagef(format string, args ...any) error { return usagef(format, args...) }
