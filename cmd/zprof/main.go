package main

import (
	"context"
	"os"
	"runtime/pprof"

	"github.com/shufsql/shufsql"
)

func main() {
	f, _ := os.Create("/tmp/scratch/nested/cpu.prof")
	_ = pprof.StartCPUProfile(f)
	defer pprof.StopCPUProfile()
	e, _ := shufsql.Open(shufsql.Options{AllowAnyPath: true, Threads: 1})
	for _, q := range os.Args[1:] {
		for range 8 {
			r, err := e.Query(context.Background(), q)
			if err != nil {
				panic(err)
			}
			for r.Next() {
			}
			r.Release()
		}
	}
}
