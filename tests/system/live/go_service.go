// A Go program with net/http/pprof. It prints its port, and works until it is killed.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
)

var sum int

//go:noinline
func churn() {
	for {
		sum++
	}
}

func main() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	go churn()
	http.Serve(listener, nil)
}
