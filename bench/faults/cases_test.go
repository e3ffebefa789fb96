package faults

import "github.com/sparktune/sparktune/internal/sparkconf"

type settings = sparkconf.Settings

// fault is a job that must get a finding, and its twin, which must get none.
type fault struct {
	// name is the finding's rule, with a variant after a dot.
	name       string
	sick, twin request
}

// inSettings is a fault that the twin mends with other settings.
func inSettings(name, job string, args map[string]any, sick, mended settings) fault {
	r := request{Job: "fault_jobs." + job, Args: args, Conf: sick}
	return fault{name, r, r.with(mended)}
}

// inJob is a fault in the code, the data or the cluster.
func inJob(name, job string, conf settings) fault {
	job = "fault_jobs." + job
	return fault{name, request{job, map[string]any{"healthy": false}, conf}, request{job, map[string]any{"healthy": true}, conf}}
}

func executors(cores, total, heap string) settings {
	return settings{sparkconf.Master: onCluster, sparkconf.ExecutorCores: cores, sparkconf.TotalCores: total, sparkconf.ExecutorMemory: heap}
}

// quickStart lets several executors start on two cores without taking them from each other for long.
func quickStart(conf settings) settings {
	return conf.Merge(settings{"spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"})
}

func faults() []fault {
	const partitions, threshold = sparkconf.ShufflePartitions, sparkconf.BroadcastThreshold
	rows := func(n int) map[string]any { return map[string]any{"rows": n} }
	lists := func(n, length int) map[string]any { return map[string]any{"rows": n, "length": length} }
	few, eightSlots := settings{partitions: "8"}, settings{sparkconf.Master: "local[8]", partitions: "8"}
	broadcastAll := settings{partitions: "32", sparkconf.AdvisorySize: "8m", threshold: "2g"}
	smallHeap := executors("2", "2", "512m").Merge(few)
	crowdedHeap := executors("2", "2", "1g").Merge(settings{"spark.executor.extraJavaOptions": "-XX:+UseParallelGC", sparkconf.MemoryFraction: "1"})
	firstFailure := settings{"spark.task.maxFailures": "1"}
	return []fault{
		inSettings("spill", "distinct_visitors", nil, settings{partitions: "2", sparkconf.MemoryFraction: "0.2"},
			settings{partitions: "16", sparkconf.AdvisorySize: "8m"}),
		inJob("skew.join", "hot_key_join", eightSlots),
		inJob("skew.window", "hot_key_window", eightSlots.Merge(settings{sparkconf.Coalesce: "false"})),
		inSettings("too-many-tasks.static", "small_report", nil, settings{partitions: "2000", sparkconf.Adaptive: "false"}, settings{partitions: "4"}),
		inSettings("too-many-tasks.adaptive", "small_report", nil, settings{partitions: "4000"}, settings{partitions: "4"}),
		inSettings("too-few-tasks.static", "scored_totals", nil, eightSlots.Merge(settings{partitions: "1"}), few),
		inSettings("too-few-tasks.adaptive", "costly_lookups", nil, eightSlots, settings{sparkconf.Coalesce: "false"}),
		inJob("small-files.packed", "count_events", few),
		inJob("small-files.unpacked", "count_events", few.Merge(settings{sparkconf.FileOpenCost: "64m"})),
		inSettings("missed-broadcast", "name_orders", nil, few, settings{threshold: "64m"}),
		inSettings("oversized-broadcast", "match_accounts", rows(2_200_000), broadcastAll, settings{threshold: "10m"}),
		inJob("fetch-failure", "lose_shuffle_files", nil),
		inSettings("out-of-memory-python", "hold_in_python", nil, settings{sparkconf.PythonMemory: "320m"}, settings{sparkconf.PythonMemory: "1g"}),
		inSettings("out-of-memory-driver.results", "collect_digests", nil, settings{sparkconf.MaxResultSize: "16m"}, settings{sparkconf.MaxResultSize: "1g"}),
		inSettings("out-of-memory-broadcast", "match_accounts", rows(9_000_000), broadcastAll, settings{threshold: "10m"}),
		inJob("out-of-memory-driver.heap", "collect_wide_rows", nil),

		{"gc", request{"fault_jobs.build_lists_beside_cache", map[string]any{"cached_rows": 6_000_000}, crowdedHeap},
			request{"fault_jobs.build_lists", lists(7200, 10_000), crowdedHeap}},
		{"out-of-memory-heap", request{"fault_jobs.build_lists", lists(2, 5_000_000), smallHeap.Merge(firstFailure)},
			request{"fault_jobs.build_lists", lists(1000, 10_000), smallHeap}},
		inSettings("cache-does-not-fit", "reuse_cache", nil, smallHeap, settings{sparkconf.ExecutorMemory: "1g"}),
		inSettings("oversized-memory", "steady_scan", nil, quickStart(executors("2", "2", "8g")), settings{sparkconf.ExecutorMemory: "1g"}),
		inJob("idle-executors", "mostly_on_driver", quickStart(executors("4", "16", "1g"))),
		inJob("lost-executor", "lose_executor", quickStart(executors("2", "2", "1g"))),
		inJob("out-of-memory-container", "outgrow_container", quickStart(executors("1", "1", "1g")).Merge(firstFailure)),
	}
}
