// A worker in a tight loop, and garbage collections, which stop it with SIGURG.
package main

import (
	"fmt"
	_ "os/user" // As "net" does, this makes Go link dynamically.
	"runtime"
	"sync/atomic"
)

var done int32

//go:noinline
func spin() {
	for atomic.LoadInt32(&done) == 0 {
	}
}

//go:noinline
func fault() (caught bool) {
	defer func() { caught = recover() != nil }()
	var nothing *int32
	return *nothing == 0
}

func main() {
	go spin()
	for i := 0; i < 100; i++ {
		runtime.GC()
		fmt.Println(i, fault())
	}
	atomic.StoreInt32(&done, 1)
}
