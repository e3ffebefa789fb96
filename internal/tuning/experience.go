package tuning

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/launch"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// These bound what a search reads of a store that holds years of runs and thousands of jobs.
const (
	pastRuns       = 400
	lessonsToWeigh = 200
)

// loadExperience adds the job's scheduled and imported runs to its history, and finds what other jobs have learned.
func (t *tuner) loadExperience(ctx context.Context) error {
	runs, err := t.db.LatestRuns(ctx, t.job.ID, pastRuns)
	if err != nil {
		return err
	}
	t.history = append(t.history, slices.DeleteFunc(runs, func(run job.Run) bool { return run.SearchID != "" })...)
	slices.SortStableFunc(t.history, func(a, b job.Run) int { return a.Started.Compare(b.Started) })

	proven, err := t.db.OthersRecommendations(ctx, t.job.ID, lessonsToWeigh)
	for _, other := range proven {
		if other.Lesson != nil && other.Version.SameLine(t.job.Version) && other.Baseline[sparkconf.Master] == t.job.Baseline[sparkconf.Master] {
			t.lessons = append(t.lessons, *other.Lesson)
		}
	}
	return err
}

// askCluster learns the size of a standalone cluster's workers, if Spark's settings say where its master's page is.
func (t *tuner) askCluster(ctx context.Context) error {
	port := cmp.Or(t.sub.conf.Get(sparkconf.MasterUIPort), t.sub.site.Getenv("SPARK_MASTER_WEBUI_PORT"))
	first, _, _ := strings.Cut(t.sub.conf.Get(sparkconf.Master), ",")
	master, err := url.Parse(first)
	if port == "" || err != nil || master.Scheme != "spark" {
		return nil
	}
	if t.workers, err = launch.LargestWorker(ctx, net.JoinHostPort(master.Hostname(), port)); err != nil {
		t.notifyf("the size of the cluster's workers is unknown, so a trial may ask for more than they have: %s", t.sub.masker.Text(err.Error()))
	}
	return nil
}
