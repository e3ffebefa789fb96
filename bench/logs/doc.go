// Package logs measures how fast the sparktune binary explains large event logs, beside Spark's
// History Server, and how fast it imports many ordinary ones.
package logs
