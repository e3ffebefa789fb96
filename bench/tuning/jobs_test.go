package tuning

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// benchJob is a function of jobs/jobs.py, and the settings that its user gave it.
type benchJob struct {
	name string
	own  sparkconf.Settings
}

// The masters. Jobs on many slots wait as remote calls do; onCluster stands for the standalone master's address.
const twoCores, manySlots, onCluster = "local[2]", "local[16]", "cluster"

func defaults(master string) sparkconf.Settings {
	return sparkconf.Settings{sparkconf.Master: master, sparkconf.DriverMemory: "2g"}
}

var (
	smallHeap = sparkconf.Settings{sparkconf.DriverMemory: "600m"}
	// pasted was copied from a far larger job, in the days before adaptive execution.
	pasted = defaults(twoCores).Merge(sparkconf.Settings{
		sparkconf.ShufflePartitions: "64", sparkconf.DefaultParallelism: "16", sparkconf.Adaptive: "false", sparkconf.BroadcastThreshold: "-1",
	})
	// frugal was inherited from a cluster that was short of memory and disk: small tasks, tightly compressed.
	frugal = defaults(twoCores).Merge(sparkconf.Settings{
		sparkconf.ShufflePartitions: "32", sparkconf.BroadcastThreshold: "1m", sparkconf.CompressionCodec: "zstd",
		sparkconf.AdvisorySize: "256k", sparkconf.MinPartitionSize: "64k", sparkconf.SplitSize: "2m",
	})
	unbroadcast = defaults(manySlots).Merge(sparkconf.Settings{sparkconf.BroadcastThreshold: "-1"})
	oversized   = defaults(onCluster).Merge(sparkconf.Settings{
		sparkconf.TotalCores: "32", sparkconf.ExecutorCores: "16", sparkconf.ExecutorMemory: "16g",
	})
	wellTuned = defaults(twoCores).Merge(sparkconf.Settings{
		sparkconf.ShufflePartitions: "2", sparkconf.BroadcastThreshold: "32m", sparkconf.Adaptive: "false", sparkconf.CompressShuffles: "false",
	})
)

// testJobs are run only to report.
var testJobs = []benchJob{
	{"tpch", pasted},
	{"skewed_join", defaults(manySlots)},
	{"window", defaults(twoCores).Merge(smallHeap)},
	{"remote_report", oversized},
	{"cohorts", defaults(twoCores)},
	{"catalogue", defaults(manySlots)},
	{"brand_affinity", frugal},
	{"reconcile", oversized},
}

// untouched are the test jobs that played no part in the design. Take a job off this list before studying it.
var untouched = []string{"tpch", "cohorts", "brand_affinity"}

// developmentJobs are those to study. The peers are screened on the first two.
var developmentJobs = []benchJob{
	{"star_join", pasted},
	{"enrich", defaults(manySlots)},
	{"pagerank", defaults(twoCores)},
	{"sort", defaults(twoCores).Merge(smallHeap)},
	{"small_files", defaults(twoCores)},
	{"word_count", pasted},
	{"python_udf", defaults(twoCores)},
	{"hot_item", unbroadcast},
	{"star_join:tuned", wellTuned},
	{"remote_etl", oversized},
}

func (j benchJob) function() string {
	function, _, _ := strings.Cut(j.name, ":")
	return "jobs." + function
}

func (j benchJob) onCluster() bool { return j.own[sparkconf.Master] == onCluster }

// spaceText is the job's space file.
func (j benchJob) spaceText(t *testing.T) string {
	text := string(must(os.ReadFile("space.yml"))(t))
	if j.onCluster() {
		text += string(must(os.ReadFile("cluster.yml"))(t))
	}
	return text
}

func (j benchJob) space(t *testing.T) space.Space {
	return must(space.Parse("space.yml", j.spaceText(t)))(t)
}

// ownRanks places the user's settings in the space.
func (j benchJob) ownRanks(t *testing.T) (ranks []int) {
	conf := sparkconf.Conf{Values: j.own, Version: 40100}
	if j.onCluster() {
		conf = conf.With(sparkconf.Settings{sparkconf.Master: string(sparkconf.Standalone)})
	}
	for _, param := range j.space(t).Params {
		own, _ := space.Current(param.Describe(), conf, space.Workload{})
		rank := slices.IndexFunc(param.Choices, func(choice string) bool { return must(param.Describe().Number(choice))(t) == own })
		if rank < 0 {
			t.Fatalf("%s has %s at %v, which is not among its choices", j.name, param.Key, own)
		}
		ranks = append(ranks, rank)
	}
	return ranks
}

// contest is a job and what it is tuned for.
type contest struct {
	benchJob
	objective job.Objective
	// searched is run in the job's place while sparktune searches, and past fills the store beforehand. Both are optional.
	searched string
	past     func(l *lab, c contest, seed int, home string)
}

func (c contest) String() string { return c.name + "/" + string(c.objective) }

// contests scores time on every job, and cost on the oversized ones.
func contests(jobs []benchJob) (all []contest) {
	for _, j := range jobs {
		all = append(all, contest{benchJob: j, objective: job.Time})
		if j.onCluster() {
			all = append(all, contest{benchJob: j, objective: job.Cost})
		}
	}
	return slices.DeleteFunc(all, contest.leftOut)
}

func (c contest) leftOut() bool {
	only := strings.Split(*onlyJobs, ",")
	return *onlyJobs != "" && !slices.Contains(only, c.name) && !slices.Contains(only, c.String())
}

func (c contest) heading() string { return "`" + c.name + "`, " + string(c.objective) }

func TestEveryTunerCanStartFromTheUsersSettings(t *testing.T) {
	for _, j := range slices.Concat(testJobs, developmentJobs) {
		if ranks, keys := j.ownRanks(t), j.space(t).Keys(); len(ranks) != len(keys) || len(keys) < 16 {
			t.Errorf("%s has %d ranks for %d keys", j.name, len(ranks), len(keys))
		}
	}
}
