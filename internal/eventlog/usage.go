package eventlog

// usage is Metrics being added up. Times that Spark gives in nanoseconds are rounded once, at the end.
type usage struct {
	Metrics
	cpuNs, shuffleWriteNs int64
}

func (u *usage) add(other *usage) {
	u.Tasks += other.Tasks
	u.FailedTasks += other.FailedTasks
	u.KilledTasks += other.KilledTasks
	u.TaskMs += other.TaskMs
	u.RunMs += other.RunMs
	u.cpuNs += other.cpuNs
	u.GCMs += other.GCMs
	u.DeserializeMs += other.DeserializeMs
	u.FetchWaitMs += other.FetchWaitMs
	u.shuffleWriteNs += other.shuffleWriteNs
	u.InputBytes += other.InputBytes
	u.InputRecords += other.InputRecords
	u.OutputBytes += other.OutputBytes
	u.OutputRecords += other.OutputRecords
	u.ShuffleReadBytes += other.ShuffleReadBytes
	u.ShuffleReadRecords += other.ShuffleReadRecords
	u.ShuffleWriteBytes += other.ShuffleWriteBytes
	u.ShuffleWriteRecords += other.ShuffleWriteRecords
	u.MemorySpillBytes += other.MemorySpillBytes
	u.DiskSpillBytes += other.DiskSpillBytes
	u.ResultBytes += other.ResultBytes
	u.PeakExecutionMemory = max(u.PeakExecutionMemory, other.PeakExecutionMemory)
}

func (u *usage) metrics() Metrics {
	m := u.Metrics
	m.CPUMs, m.ShuffleWriteMs = u.cpuNs/1e6, u.shuffleWriteNs/1e6
	return m
}

// taskMetrics reads "Task Metrics" or a group inside it. The groups share no key.
func (d *decoder) taskMetrics(u *usage) {
	for key := range d.fields() {
		if counter := u.counter(key); counter != nil {
			*counter += d.int64()
		} else if isMetricGroup(string(key)) {
			d.taskMetrics(u)
		}
	}
}

func isMetricGroup(key string) bool {
	return key == "Shuffle Read Metrics" || key == "Shuffle Write Metrics" || key == "Input Metrics" || key == "Output Metrics"
}

// counter returns the sum that a key of "Task Metrics" adds to, or nil.
func (u *usage) counter(key []byte) *int64 {
	switch string(key) {
	case "Executor Run Time":
		return &u.RunMs
	case "Executor CPU Time":
		return &u.cpuNs
	case "JVM GC Time":
		return &u.GCMs
	case "Executor Deserialize Time":
		return &u.DeserializeMs
	case "Fetch Wait Time":
		return &u.FetchWaitMs
	case "Shuffle Write Time":
		return &u.shuffleWriteNs
	case "Bytes Read":
		return &u.InputBytes
	case "Records Read":
		return &u.InputRecords
	case "Bytes Written":
		return &u.OutputBytes
	case "Records Written":
		return &u.OutputRecords
	case "Remote Bytes Read", "Local Bytes Read":
		return &u.ShuffleReadBytes
	case "Total Records Read":
		return &u.ShuffleReadRecords
	case "Shuffle Bytes Written":
		return &u.ShuffleWriteBytes
	case "Shuffle Records Written":
		return &u.ShuffleWriteRecords
	case "Memory Bytes Spilled":
		return &u.MemorySpillBytes
	case "Disk Bytes Spilled":
		return &u.DiskSpillBytes
	case "Result Size":
		return &u.ResultBytes
	case "Peak Execution Memory":
		return &u.PeakExecutionMemory
	}
	return nil
}
