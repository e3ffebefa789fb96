package tuning

import (
	"context"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

var coldRepeats = flag.Int("cold", 3, "how often the first seed's picks are also run by the real spark-submit, on the standalone cluster")

// runCold gives a job that ran in local mode one executor of the same size.
func (l *lab) runCold(j benchJob, settings sparkconf.Settings) run {
	l.driver(j) // It makes the tables, which a lab that resumes here may lack.
	conf := l.settings(benchJob{own: oversized}).Merge(settings)
	if !j.onCluster() {
		slots := fmt.Sprint(sparkconf.Conf{Values: j.own}.Layout(sparkconf.Granted{}).Slots)
		own := j.own.Merge(settings)
		conf = conf.Merge(own).Merge(sparkconf.Settings{
			sparkconf.Master: l.master, sparkconf.TotalCores: slots, sparkconf.ExecutorCores: slots, sparkconf.ExecutorMemory: own[sparkconf.DriverMemory],
		})
	}
	return l.measure(conf, 0, func(ctx context.Context, conf sparkconf.Settings) bool {
		args := append(submit.Args(conf), "jobs.py", strings.TrimPrefix(j.function(), "jobs."))
		launcher := exec.CommandContext(ctx, filepath.Join(l.spark.Home, "bin", "spark-submit"), args...)
		launcher.Dir, launcher.Env = l.dir, append(l.spark.Environ(l.path("conf")), "SPARK_SUBMIT_OPTS="+jvmOptions)
		return launcher.Run() == nil
	})
}

// coldTable checks that what was found in a warm JVM holds when everything starts afresh.
func (l *lab) coldTable(r results) string {
	rows := [][]string{{"Job", "Baseline", "sparktune, 8 runs", "Best peer, 24 runs"}}
	var colds []*sitting
	for _, s := range r.sittings {
		peer := r.bestPeer(r.under(s.objective), allRuns)
		cold := &sitting{contest: s.contest, picks: []sparkconf.Settings{nil, s.picks[s.chosen[entry{ourTuner, 8}][0]], s.picks[s.chosen[peer][0]]}}
		l.play(cold, "cold", *coldRepeats, l.runCold)
		colds = append(colds, cold)
		rows = append(rows, []string{
			s.heading(), fmt.Sprintf("%.0f s", cold.rounds[0][0].Seconds),
			cold.logs([]int{1}, s.objective).String(), cold.logs([]int{2}, s.objective).String(),
		})
	}
	timed := results{sittings: colds}.under(job.Time)
	mean := func(pick int) string {
		return across(timed, func(s *sitting) series { return s.logs([]int{pick}, job.Time) }).String()
	}
	if len(timed) > 0 {
		rows = append(rows, []string{"Time: geometric mean", "", mean(1), mean(2)})
	}
	return markdown(rows)
}
