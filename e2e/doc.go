// Package e2e tests the sparktune binary against real Spark.
package e2e
