// Package faults tests the sparktune binary against a stand-in launcher, for the failures, hangs
// and signals that real Spark cannot be made to produce on cue. Each safety rule has a file.
package faults
