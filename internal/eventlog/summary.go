// Package eventlog turns the bytes of a Spark event log into a Summary, streaming.
package eventlog

// Summary is what one application attempt did. Times are Unix milliseconds; zero means not recorded.
//
// Its text comes from the log as it is and may hold secrets: mask it before storing or showing it.
type Summary struct {
	AppID        string
	Attempt      string
	Name         string
	SparkVersion string

	// Start is the application's start event or, without one, the earliest time in the log.
	Start int64
	// Ready is when the driver had its place on the cluster, which on YARN comes after the wait in the queue.
	Ready int64
	// End is the application's end event or, without one, the latest time in the log.
	End   int64
	Ended bool
	// ExitCode is the argument of SparkContext.stop (Spark 4.0 and later). Zero proves nothing.
	ExitCode int

	// Partial is set when events may be missing: no start or end event, damage, a missing part or compaction.
	Partial bool
	// Compacted is set when the History Server has dropped finished work from the log.
	Compacted bool
	// Damage names each file and place that could not be read.
	Damage []string
	// Interrupted is set when the storage failed, not the content, so that reading again may give more.
	Interrupted bool

	Properties map[string]string
	// Command is the driver JVM's sun.java.command, and Dir the folder that it ran in.
	Command   string
	Dir       string
	Streaming bool
	// MaxContainerMiB is YARN's largest allocation as the driver's Hadoop settings give it, or zero.
	MaxContainerMiB int64
	// DriverPeakHeap is in bytes; zero means not measured.
	DriverPeakHeap int64

	// Totals covers every task-end event, failed and speculative tasks included.
	Totals    Metrics
	Executors []Executor
	Jobs      []Job
	// Stages holds each submitted stage attempt, ordered by id and attempt.
	Stages  []Stage
	Queries []Query
}

// Metrics adds up tasks.
type Metrics struct {
	Tasks       int64
	FailedTasks int64
	// KilledTasks were stopped by Spark, as when a speculative copy won. They are not among FailedTasks.
	KilledTasks int64

	// TaskMs is the time that tasks held a slot, from launch to finish.
	TaskMs         int64
	RunMs          int64
	CPUMs          int64
	GCMs           int64
	DeserializeMs  int64
	FetchWaitMs    int64
	ShuffleWriteMs int64

	InputBytes          int64
	InputRecords        int64
	OutputBytes         int64
	ShuffleReadBytes    int64
	ShuffleReadRecords  int64
	ShuffleWriteBytes   int64
	ShuffleWriteRecords int64
	MemorySpillBytes    int64
	DiskSpillBytes      int64
	ResultBytes         int64
	// OutputRecords counts successful tasks alone, so that a retry does not count a row twice.
	OutputRecords int64

	// PeakExecutionMemory is the largest of any one task.
	PeakExecutionMemory int64
}

// Spread describes one measure over a stage's successful tasks. The quantiles are approximate.
type Spread struct {
	Min, Median, P95, Max int64
}

// Stage is one attempt of a stage.
type Stage struct {
	ID      int
	Attempt int
	// Name is the call site.
	Name    string
	Parents []int
	// Query is the id of the SQL execution that ran the stage, or NoQuery.
	Query int64
	// Operators are the distinct names of the stage's RDD scopes, such as "Exchange" or "reduceByKey".
	Operators []string
	// Cached is set when the stage computes or reads a persisted RDD.
	Cached bool
	// Caches are the persisted RDDs nearest its end. OnlyCaches is set when all its input passes through them.
	Caches     []Cache
	OnlyCaches bool
	// Saves is set when the stage belongs to an RDD save action.
	Saves bool
	// PartitionSensitive is set when its RDDs sample or number rows, so that partitioning shapes the result.
	PartitionSensitive bool

	Partitions  int
	Submitted   int64
	FirstLaunch int64
	Completed   int64
	Failure     string

	Metrics
	TaskTime    Spread
	Input       Spread
	ShuffleRead Spread
	// MostRows is the most shuffled rows that one successful task read.
	MostRows int64
	Cold     ColdTasks
	// Failures holds the first few distinct reasons for which tasks failed.
	Failures []TaskFailure
}

// Cache is a persisted RDD.
type Cache struct {
	RDD, Partitions int
	UsesDisk        bool
}

// ColdTasks adds up the tasks that began before any had succeeded on their executor, and so paid for
// loading classes and compiling code.
type ColdTasks struct {
	Tasks, TaskMs, DeserializeMs int64
}

// NoQuery marks work that ran outside any SQL execution.
const NoQuery = -1

// TaskFailure is one reason for which tasks of a stage failed.
type TaskFailure struct {
	// Kind is Spark's name for it, such as "ExceptionFailure" or "FetchFailed".
	Kind string
	// Message is the exception's class and text, or the reason that the executor was lost.
	Message string
	Count   int
}

// Executor is one executor's life. In local mode the driver is the only one, under the id "driver".
type Executor struct {
	ID      string
	Host    string
	Cores   int
	Added   int64
	Removed int64
	// Reason says why it was removed.
	Reason string
	// PeakHeap is in bytes; zero means not measured.
	PeakHeap int64
	// Profile is its resource profile; any but zero sizes it in place of the settings.
	Profile int
	// Warm is when its first task succeeded.
	Warm int64
}

// Job is one Spark job: an action and the stages under it.
type Job struct {
	ID        int
	Query     int64
	Stages    []int
	Submitted int64
	Completed int64
	Failure   string
}

// Query is one SQL execution.
type Query struct {
	ID int64
	// Root is the execution that this one runs inside (Spark 3.4 and later), or else ID.
	Root        int64
	Description string
	// LongDescription is the whole of a Description that was shortened, up to 1 MiB, and is otherwise empty.
	LongDescription string
	Start           int64
	End             int64
	// Error is recorded by Spark 3.4 and later.
	Error string
	// Settings are the session's values that differ from the application's.
	Settings map[string]string

	Effect Effect
	// Target is the path or table that a write names, where the plan shows one.
	Target string
	// PartitionSensitive is set when the plan holds random numbers, sampling or generated ids.
	PartitionSensitive bool
	// Opaque is set when the plan runs a script, reflection or a Hive UDF.
	Opaque bool

	// Shape is the sorted, distinct facts of the first plan that no setting changes: each scan's
	// format and columns, and which kinds of work (join, aggregate, window, write...) it holds.
	Shape []string
	// Scans and Joins come from the final plan.
	Scans []Scan
	Joins []Join
	// Fused gives the main operators behind a stage's "WholeStageCodegen (2)" (Spark 3.0 and later).
	Fused map[string][]string
}

// Effect is what a SQL execution does beyond returning rows.
type Effect int

const (
	// Reads covers queries and commands whose effect ends with the session, such as SET or a temporary view.
	Reads Effect = iota
	// Overwrites replaces its target whole, so that repeating it gives the same result.
	Overwrites
	// Writes covers appends, DDL and every command that is not known to be harmless.
	Writes
)

// Scan is one read of files. Zero means not recorded.
type Scan struct {
	Name  string
	Files int64
	Bytes int64
}

// Join is one join operator.
type Join struct {
	// Operator is Spark's name, such as "SortMergeJoin" or "BroadcastHashJoin".
	Operator string
	// Type is Spark's name, such as "Inner" or "LeftOuter".
	Type        string
	Left, Right JoinSide
}

// JoinSide is the exchange that feeds one side of a join. It is zero when there is none.
type JoinSide struct {
	// Bytes is the exchange's "data size": what adaptive execution holds against the broadcast threshold.
	Bytes     int64
	Rows      int64
	Broadcast bool
	// FileBytes is the size of the files scanned below it.
	FileBytes int64
}
