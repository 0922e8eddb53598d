// Writes Go's CPU and heap profiles of itself.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]byte
var sink int

func mix(x int) int { return x*x*31 + x>>3 }

//go:noinline
func spin(duration time.Duration) {
	for start := time.Now(); time.Since(start) < duration; {
		for i := 0; i < 1000000; i++ {
			sink = mix(sink) + i
		}
	}
}

//go:noinline
func heavy() { spin(600 * time.Millisecond) }

type parser[T any] struct{ value T }

//go:noinline
func (p *parser[T]) light() { spin(200 * time.Millisecond) }

//go:noinline
func hoard() {
	for i := 0; i < 100; i++ {
		kept = append(kept, make([]byte, 65536))
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 1
	hoard()
	runtime.GC()
	pprof.Lookup("heap").WriteTo(create("heap.pprof"), 0)
	pprof.Lookup("allocs").WriteTo(create("allocs.pprof"), 0)
	pprof.Lookup("goroutine").WriteTo(create("goroutine.pprof"), 0)
	pprof.Lookup("block").WriteTo(create("block.pprof"), 0)
	pprof.StartCPUProfile(create("cpu.pprof"))
	heavy()
	(&parser[int]{}).light()
	pprof.StopCPUProfile()
}
