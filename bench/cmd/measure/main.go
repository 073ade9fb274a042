//go:build unix

// Measure runs a command and prints its elapsed seconds, CPU seconds and peak resident bytes.
// The command's standard output goes to a file.
//
// It is a process of its own because a child's ru_maxrss starts at the peak of the process
// that spawned it. This one's is about 2 MiB; the benchmark's can be gigabytes.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: measure OUTPUT COMMAND [ARGUMENT...]")
	}
	output, err := os.Create(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdout, cmd.Stderr = output, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	elapsed, state := time.Since(start), cmd.ProcessState
	peakBytes := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peakBytes *= 1024
	}
	fmt.Println(elapsed.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakBytes)
}
