package diagnose

import (
	"cmp"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// Usage is the resources that a run held, and what it made of them.
type Usage struct {
	Granted sparkconf.Granted
	// CoreSeconds and GiBSeconds cover each executor for as long as it lived, and a driver on the cluster.
	CoreSeconds, GiBSeconds float64
	// BusyCoreSeconds is the part of CoreSeconds in which tasks ran.
	BusyCoreSeconds float64
	// PeakHeap is the most heap that any executor used; zero means not measured.
	PeakHeap int64

	executors curve
}

// IdleShare is the share of the cores' time in which no task ran.
func (u Usage) IdleShare() float64 {
	if u.CoreSeconds == 0 {
		return 0
	}
	return max(1-u.BusyCoreSeconds/u.CoreSeconds, 0)
}

func usageOf(summary *eventlog.Summary, conf sparkconf.Conf) Usage {
	driverCores, driverBytes := conf.Driver()
	duration := seconds(max(summary.End-summary.Start, 0))
	usage := Usage{
		CoreSeconds:     driverCores * duration,
		GiBSeconds:      driverBytes / sparkconf.GiB * duration,
		BusyCoreSeconds: seconds(summary.Totals.TaskMs) * conf.Number(sparkconf.TaskCPUs, 1),
	}
	var executors, cores []span
	gibEach := conf.ExecutorBytes() / sparkconf.GiB
	for _, executor := range summary.Executors {
		added, removed := cmp.Or(executor.Added, summary.Start), cmp.Or(executor.Removed, summary.End)
		if conf.Manager() == sparkconf.Local {
			added = summary.Start // the driver holds its machine from the start
		}
		lived := seconds(max(removed-added, 0))
		usage.CoreSeconds += float64(executor.Cores) * lived
		usage.GiBSeconds += gibEach * lived
		usage.PeakHeap = max(usage.PeakHeap, executor.PeakHeap)
		executors, cores = append(executors, span{added, removed, 1}), append(cores, span{added, removed, float64(executor.Cores)})
	}
	usage.executors = newCurve(executors)
	usage.Granted = sparkconf.Granted{Executors: int(usage.executors.peak()), Cores: int(newCurve(cores).peak())}
	return usage
}
