// Command sparktune makes recurring Apache Spark jobs faster and cheaper.
package main

import (
	"os"

	"github.com/sparktune/sparktune/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args, os.Environ(), os.Stdin, os.Stdout, os.Stderr))
}
