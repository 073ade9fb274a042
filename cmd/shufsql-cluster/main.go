// Command shufsql-cluster runs SQL on many machines, through Temporal and an object store.
package main

import (
	"context"
	"fmt"
	"os"
	"time"
	_ "time/tzdata" // so that named time zones need nothing of the system

	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql"
	_ "github.com/shufsql/shufsql/arrowio/blobstore" // for tables at s3:// and https://
	"github.com/shufsql/shufsql/cluster"
	"github.com/shufsql/shufsql/internal/cli"
)

func main() { os.Exit(cli.Program(program).Main()) }

func program(untilTerminated context.Context, std cli.Streams) *cobra.Command {
	root := &cobra.Command{
		Use:  "shufsql-cluster",
		Long: "Analytic SQL on many machines. Temporal queues and remembers the work, and an object store holds the shuffle.",
		Example: `  shufsql-cluster worker --temporal HOST:7233 --store s3://scratch --allow s3://lake
  shufsql-cluster query --temporal HOST:7233 --store s3://scratch "SELECT count(*) FROM 's3://lake/events'"`,
	}
	root.AddCommand(workerCommand(), queryCommand(untilTerminated, std), attachCommand(std), cancelCommand(), sweepCommand())
	return root
}

func queryCommand(untilTerminated context.Context, std cli.Streams) *cobra.Command {
	var c connection
	var options cluster.QueryOptions
	command := cli.ClusterQueryCommand(std, c.forQueries(&options))
	command.Short, command.Example = "Run SQL on the cluster", `  shufsql-cluster query --temporal HOST:7233 --store s3://scratch --dir s3://lake -f daily.sql -o daily.parquet`
	command.Long = command.Short + ".\n\nAn interrupt cancels the query. If the command ends in any other way, the query goes on, and attach takes its id."
	c.add(command)
	command.Flags().DurationVar(&options.WorkerTimeout, "worker-timeout", cluster.DefaultWorkerTimeout, "give a worker's tasks to others once it is silent for this `TIME`, at least 2s")
	options.Started = func(_ context.Context, id string) { fmt.Fprintf(command.ErrOrStderr(), "shufsql: query %s\n", id) }
	options.Keep = func(string, error) bool { return untilTerminated.Err() != nil }
	return command
}

func attachCommand(std cli.Streams) *cobra.Command {
	var c connection
	command := cli.AttachCommand(std, c.forQueries(&cluster.QueryOptions{Keep: func(string, error) bool { return true }}))
	command.Long = command.Short + ".\n\nAn interrupt leaves the query running."
	c.add(command)
	return command
}

func (c *connection) forQueries(options *cluster.QueryOptions) cli.Connector {
	return func(command *cobra.Command, use func(shufsql.Cluster) error) error {
		return c.with(command, func(client *cluster.Client) error { return use(client.Cluster(*options)) })
	}
}

func cancelCommand() *cobra.Command {
	var c connection
	command := &cobra.Command{
		Use:   "cancel [flags] ID",
		Short: "Stop a query, or drop its unread result, and remove its objects",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return c.with(command, func(client *cluster.Client) error { return client.Cancel(command.Context(), args[0]) })
		},
	}
	c.add(command)
	return command
}

func sweepCommand() *cobra.Command {
	var c connection
	command := &cobra.Command{Use: "sweep [flags]", Short: "Remove the objects of abandoned queries, and print their ids", Args: cobra.NoArgs}
	c.add(command)
	age := command.Flags().Duration("older-than", 24*time.Hour, "spare the queries that ended within this `TIME`, as well as those that run")
	command.RunE = func(*cobra.Command, []string) error {
		return c.with(command, func(client *cluster.Client) error {
			removed, err := client.Sweep(command.Context(), *age)
			for _, id := range removed {
				fmt.Fprintln(command.OutOrStdout(), id)
			}
			return err
		})
	}
	return command
}
