package eventlog

import "cmp"

const driverID = "driver"

// executorChange holds the fields of the events about one executor.
type executorChange struct {
	id, host, reason string
	cores, profile   int
	time, heap       int64
}

type (
	executorAdded     executorChange
	executorRemoved   executorChange
	executorMeasured  executorChange
	blockManagerAdded executorChange
)

func (d *decoder) executorChange() (e executorChange) {
	for key := range d.fields() {
		switch string(key) {
		case "Executor ID":
			e.id = d.string()
		case "Timestamp":
			e.time = d.int64()
		case "Removed Reason":
			e.reason = d.message()
		case "Executor Metrics":
			e.heap = d.peakHeap()
		case "Executor Info":
			for key := range d.fields() {
				switch string(key) {
				case "Host":
					e.host = d.string()
				case "Total Cores":
					e.cores = d.int()
				case "Resource Profile Id":
					e.profile = d.int()
				}
			}
		}
	}
	return e
}

func (d *decoder) peakHeap() (bytes int64) {
	for range d.field("JVMHeapMemory") {
		bytes = d.int64()
	}
	return bytes
}

func (b *builder) executor(id string) *Executor {
	if i, ok := b.executors[id]; ok {
		return &b.summary.Executors[i]
	}
	return nil
}

func (e executorAdded) apply(b *builder) {
	b.sawTime(e.time)
	if known := b.executor(e.id); known != nil && known.Removed == 0 {
		known.Cores = e.cores
		return
	}
	b.executors[e.id] = len(b.summary.Executors)
	b.summary.Executors = append(b.summary.Executors, Executor{ID: e.id, Host: e.host, Cores: e.cores, Profile: e.profile, Added: e.time})
}

// apply ignores an executor that never registered, as happens when its container fails to start.
func (e executorRemoved) apply(b *builder) {
	b.sawTime(e.time)
	if known := b.executor(e.id); known != nil && known.Removed == 0 {
		known.Removed, known.Reason = e.time, e.reason
	}
}

func (e executorMeasured) apply(b *builder) {
	if known := b.executor(e.id); known != nil {
		known.PeakHeap = max(known.PeakHeap, e.heap)
	}
	if e.id == driverID {
		b.summary.DriverPeakHeap = max(b.summary.DriverPeakHeap, e.heap)
	}
}

// apply keeps the first, which is the driver's.
func (e blockManagerAdded) apply(b *builder) { b.summary.Ready = cmp.Or(b.summary.Ready, e.time) }
