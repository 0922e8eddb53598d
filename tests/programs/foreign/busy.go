// Writes Go's CPU and heap profiles of itself.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte
var sink int

func mix(x int) int { return x*x*31 + x>>3 }

//go:noinline
func spin(rounds int) {
	for i := 0; i < rounds; i++ {
		sink = mix(sink) + i
	}
}

//go:noinline
func heavy() { spin(100000000) }

//go:noinline
func cold() { spin(100000000) }

type parser[T any] struct{ value T }

//go:noinline
func (p *parser[T]) light() { spin(50000000) }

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
	pprof.StartCPUProfile(create("cpu.pprof"))
	heavy()
	cold()
	(&parser[int]{}).light()
	pprof.StopCPUProfile()
}
