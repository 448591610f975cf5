// Writes the profiles cpu, heap and block of itself into the current folder.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"sort"
	"strconv"
	"time"
)

var kept [][]string

func sortNumbers(done chan<- bool) {
	words := make([]string, 100000)
	for i := range words {
		words[i] = strconv.Itoa(i * 7919 % 100003)
	}
	sort.Strings(words)
	kept = append(kept, words)
	done <- true
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.SetBlockProfileRate(1)
	pprof.StartCPUProfile(create("cpu"))
	done := make(chan bool)
	for round := 0; round < 12; round++ {
		go sortNumbers(done)
		<-done
		<-time.After(time.Millisecond)
	}
	pprof.StopCPUProfile()
	runtime.GC()
	for _, name := range []string{"heap", "block"} {
		pprof.Lookup(name).WriteTo(create(name), 0)
	}
}
