package exchange_test

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/exchange"
)

// Shuffle orders by city, through disk, so that each city's orders are read together.
func Example() {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "city", Type: arrow.BinaryTypes.String},
		{Name: "total", Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	orders, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"city": "Oslo", "total": 3}, {"city": "Lima", "total": 5},
		{"city": "Oslo", "total": 4}, {"city": "Pune", "total": 9}]`))
	check(err)
	defer orders.Release()

	disk := exchange.NewDisk(nil, 0)
	defer func() { check(disk.Close()) }()
	x, err := exchange.New(exchange.Options{
		Schema: schema, Keys: []int{0}, Partitions: 2,
		Disk: disk, MaxHeldBytes: 1, // so little that everything spills
	})
	check(err)
	defer func() { check(x.Close()) }()

	w := x.NewWriter()
	check(errors.Join(w.Write(orders), w.Close()))
	fmt.Println("spilled rows:", x.Costs().SpilledRows)

	for partition := range 2 {
		r := x.NewReader(exchange.Range{First: partition, End: partition + 1})
		for rec, err := r.Read(); !errors.Is(err, io.EOF); rec, err = r.Read() {
			check(err)
			fmt.Println(partition, rec.Column(0), rec.Column(1))
			rec.Release()
		}
		r.Close()
	}
	// Output:
	// spilled rows: 4
	// 0 ["Lima"] [5]
	// 1 ["Oslo" "Oslo" "Pune"] [3 4 9]
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
