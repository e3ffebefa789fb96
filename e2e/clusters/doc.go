// Package clusters tests sparktune on a real YARN with HDFS, a standalone cluster and a Kubernetes API server.
package clusters
