package cli

import (
	"github.com/spf13/cobra"

	"github.com/shufsql/shufsql/sqltest"
)

func genCommand() *cobra.Command {
	dataset := sqltest.DefaultDataset()
	command := &cobra.Command{
		Use:     "gen [flags] DIR",
		Short:   "Write seeded, skewed tables: DIR/events.parquet and DIR/users.parquet, which join on user_id",
		Example: "  shufsql gen --skew hot --share 0.9 --rows 5000000 data",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := dataset.Validate(); err != nil {
				return usageError{err}
			}
			return dataset.Generate(command.Context(), args[0])
		},
	}
	command.Flags().AddGoFlagSet(dataset.Flags())
	completeWith(command, "skew", sqltest.Skews...)
	return command
}
