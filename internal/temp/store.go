package temp

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

// Storage is where rows are kept outside a query's own exchanges.
type Storage struct {
	Pool        *memory.Pool
	Disk        *exchange.Disk
	BufferBytes int // for each writer
}

// A Store is an exchange that the pool may spill. Its writers choose each row's partition.
type Store struct {
	*exchange.Exchange
	mem        *memory.Account
	unregister func()
}

// NewStore returns an empty store, which must be closed.
func (s Storage) NewStore(columns []types.Type, partitions int) (*Store, error) {
	fields := make([]arrow.Field, len(columns))
	for i, t := range columns {
		fields[i] = arrow.Field{Name: strconv.Itoa(i), Type: t.Stored().Arrow(), Nullable: true}
	}
	mem := s.Pool.NewAccount()
	x, err := exchange.New(exchange.Options{
		Schema: arrow.NewSchema(fields, nil), Partitions: partitions, BufferBytes: s.BufferBytes, Memory: mem, Disk: s.Disk,
	})
	if err != nil {
		return nil, err
	}
	return &Store{x, mem, s.Pool.Register(x)}, nil
}

// Close frees the store's memory and files.
func (s *Store) Close() error {
	s.unregister()
	defer s.mem.Close()
	return s.Exchange.Close()
}
