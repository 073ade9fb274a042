package sqltest

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
)

// A Skew is how the user_id of events is distributed. The most frequent is always 0.
type Skew string

// The skews.
const (
	Zipf      Skew = "zipf"      // user k has events in proportion to 1/(k+1)^Exponent
	Hot       Skew = "hot"       // user 0 has Share of the events, and the rest are uniform
	Nulls     Skew = "nulls"     // Share of the events have no user
	Clustered Skew = "clustered" // users ascend through the file, and then its last Share is all user 0
	Both      Skew = "both"      // as Hot, and users has HotUsers rows for user 0
	Uniform   Skew = "uniform"
)

// Skews lists them.
var Skews = []Skew{Zipf, Hot, Nulls, Clustered, Both, Uniform}

const (
	skewNames = "zipf, hot, nulls, clustered, both or uniform"
	// maxUsers bounds the table of Zipf weights, which takes eight bytes a user.
	maxUsers = 100_000_000
	maxRows  = 1 << 36
)

// A Dataset describes two tables that join on user_id. It yields the same rows on every platform.
// Start from DefaultDataset.
//
//	events(event_id BIGINT, user_id BIGINT, kind VARCHAR, amount DECIMAL(9,2), day DATE)
//	users(user_id BIGINT, name VARCHAR, country VARCHAR)
type Dataset struct {
	Skew     Skew
	Rows     int64 // of events
	Users    int64
	Seed     uint64
	Share    float64
	Exponent float64
	HotUsers int64
}

// DefaultDataset returns a million Zipf-distributed events of 100,000 users.
func DefaultDataset() Dataset {
	return Dataset{Skew: Zipf, Rows: 1_000_000, Users: 100_000, Seed: 1, Share: 0.5, Exponent: 1.2, HotUsers: 100}
}

// Flags returns flags that set d's fields: those of "shufsql gen" and of a test file's gen line.
func (d *Dataset) Flags() *flag.FlagSet {
	flags := flag.NewFlagSet("gen", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar((*string)(&d.Skew), "skew", string(d.Skew), "`KIND` of skew in events.user_id: "+skewNames)
	flags.Int64Var(&d.Rows, "rows", d.Rows, "`N` events")
	flags.Int64Var(&d.Users, "users", d.Users, "`N` users")
	flags.Uint64Var(&d.Seed, "seed", d.Seed, "seed `N`; the same seed gives the same rows")
	flags.Float64Var(&d.Share, "share", d.Share, "`FRACTION` of events with the hot or NULL key")
	flags.Float64Var(&d.Exponent, "exponent", d.Exponent, "`POWER` of the Zipf distribution")
	flags.Int64Var(&d.HotUsers, "hot-users", d.HotUsers, "`N` rows of users with the hot key, for --skew both")
	return flags
}

// Validate returns an error if a field is out of range.
func (d *Dataset) Validate() error {
	switch {
	case !slices.Contains(Skews, d.Skew):
		return fmt.Errorf("the skew must be %s, not %q", skewNames, d.Skew)
	case d.Rows < 0 || d.Rows > maxRows:
		return fmt.Errorf("rows must be from 0 to %d", int64(maxRows))
	case min(d.Users, d.HotUsers) < 1 || max(d.Users, d.HotUsers) > maxUsers:
		return fmt.Errorf("users and hot users must be from 1 to %d", maxUsers)
	case d.Share >= 0 && d.Share <= 1 && d.Exponent >= 0 && d.Exponent <= 10:
		return nil
	}
	return errors.New("the share must be from 0 to 1, and the exponent from 0 to 10")
}
