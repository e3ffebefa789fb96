package tuning

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/sparkconf"
	"github.com/sparktune/sparktune/internal/submit"
)

var (
	allowed  = flag.String("runs", "5,8", "the numbers of runs that sparktune is allowed, each in a search of its own")
	variants = flag.String("variants", "", "more forms of sparktune to measure at 8 runs: builtin, for its own space, or no-PART with a part from internal/search/parts.go")
)

// The names of sparktune's traces, besides its variants'. The second takes one log's advice, with no trial.
const ourTuner, explainTuner = "sparktune", "explain"

// binary builds sparktune, less a part of its design if the tuner's name asks for that.
func (l *lab) binary(tuner string) string {
	part, _ := strings.CutPrefix(tuner, "no-")
	if part == tuner {
		part = ""
	}
	if l.binaries[part] == "" {
		l.binaries[part] = l.t.TempDir() + "/sparktune"
		build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-o", l.binaries[part], "-ldflags", "-X github.com/sparktune/sparktune/internal/search.without="+part, "../../cmd/sparktune")
		if output, err := build.CombinedOutput(); err != nil {
			l.t.Fatalf("%v\n%s", err, output)
		}
	}
	return l.binaries[part]
}

// sparktune runs a command as a user would, and decodes its JSON.
func (l *lab) sparktune(tuner string, environ []string, result any, args ...string) {
	command := exec.Command(l.binary(tuner), args...)
	command.Dir, command.Env, command.Stderr = l.dir, append(l.spark.Environ(l.path("conf")), environ...), os.Stdout
	check(l.t, json.Unmarshal(must(command.Output())(l.t), result))
}

func (j benchJob) resultsFile() string { return "results/" + j.name + ".jsonl" }

// ourSetup changes with the product too, so that an older one's searches are not reported.
func (l *lab) ourSetup(c contest) string {
	id := must(exec.Command("go", "tool", "buildid", l.binary(ourTuner)).Output())(l.t)
	return job.Digest([]string{c.setup(l.t), string(id)})
}

// ourTrace returns the latest such search that the lab holds.
func (l *lab) ourTrace(c contest, e entry, seed int) (trace, bool) {
	setup := l.ourSetup(c)
	for _, tr := range slices.Backward(readLines[trace](l.t, l.path(c.resultsFile()))) {
		if tr.Tuner == e.tuner && tr.Objective == c.objective && tr.Allowed == e.runs && tr.Seed == seed && tr.Setup == setup {
			return tr, true
		}
	}
	return trace{}, false
}

// tune makes one search, with a store of its own, unless the lab holds it.
func (l *lab) tune(c contest, e entry, seed int) {
	if _, held := l.ourTrace(c, e, seed); held {
		return
	}
	l.binary(e.tuner)
	defer l.alone()()
	tr := trace{Tuner: e.tuner, Objective: c.objective, Seed: seed, Setup: l.ourSetup(c), Allowed: e.runs}
	if e.tuner == explainTuner {
		var advice struct{ Settings sparkconf.Settings }
		tr.Baseline = l.run(c.benchJob, nil, 0)
		l.sparktune(e.tuner, nil, &advice, "explain", "--json", tr.Baseline.log)
		tr.Pick, tr.Runs = advice.Settings, []run{tr.Baseline}
	} else {
		l.search(c, &tr)
	}
	appendLine(l.t, l.path(c.resultsFile()), tr)
	l.t.Logf("%s, %s in %d runs, seed %d: %v", c, e.tuner, e.runs, seed, tr.Pick)
}

// jobName sets a search's random numbers, which follow from it.
func jobName(seed int) string { return fmt.Sprint("seed", seed) }

// tuneIn runs sparktune tune with the store in home.
func (l *lab) tuneIn(home string, c contest, e entry, name string) (result report.Tuning) {
	files := l.t.TempDir()
	check(l.t, os.Symlink(must(os.Executable())(l.t), files+"/spark-submit"))
	args := []string{"tune", "--json", "--rerun-safe", "--job", name, "--runs", fmt.Sprint(e.runs), "--objective", string(c.objective)}
	if e.tuner != "builtin" {
		check(l.t, os.WriteFile(files+"/space.yml", []byte(c.spaceText(l.t)), 0o644))
		args = append(args, "--space", files+"/space.yml")
	}
	l.sparktune(e.tuner, []string{"SPARKTUNE_HOME=" + home, driverVariable + "=" + string(l.driver(c.benchJob))}, &result,
		slices.Concat(args, []string{"--", files + "/spark-submit"}, submit.Args(l.settings(c.benchJob)), []string{"jobs.py", cmp.Or(c.searched, c.function())})...)
	return result
}

// newHome holds the contest's past, if it has one.
func (l *lab) newHome(c contest, seed int) string {
	home, key := l.t.TempDir(), fmt.Sprint(c, seed)
	if c.past != nil {
		if l.pasts[key] == "" {
			l.pasts[key] = l.t.TempDir()
			c.past(l, c, seed, l.pasts[key])
		}
		check(l.t, os.CopyFS(home, os.DirFS(l.pasts[key])))
	}
	return home
}

func (l *lab) search(c contest, tr *trace) {
	result := l.tuneIn(l.newHome(c, tr.Seed), c, entry{tr.Tuner, tr.Allowed}, jobName(tr.Seed))
	var own []run
	for _, r := range result.Runs {
		tr.Runs = append(tr.Runs, run{Settings: r.Settings, Role: r.Role, Outcome: r.Outcome, Seconds: r.Seconds, Cost: sparkconf.Cost(r.CoreSeconds, r.GiBSeconds)})
		if len(r.Settings) == 0 && r.Outcome == job.Succeeded {
			own = append(own, tr.Runs[len(tr.Runs)-1])
		}
	}
	slices.SortFunc(own, func(a, b run) int { return cmp.Compare(a.Seconds, b.Seconds) })
	tr.Baseline, tr.Pick = own[(len(own)-1)/2], result.Recommended
}

// entry is one of sparktune's forms, with the runs that it is allowed.
type entry struct {
	tuner string
	runs  int
}

func entries(t *testing.T) (all []entry) {
	for runs := range strings.SplitSeq(*allowed, ",") {
		all = append(all, entry{ourTuner, must(strconv.Atoi(runs))(t)})
	}
	for _, tuner := range strings.FieldsFunc(*variants, func(r rune) bool { return r == ',' }) {
		all = append(all, entry{tuner, 8})
	}
	return append(all, entry{explainTuner, 1})
}

func (l *lab) tuneAll(jobs []benchJob) {
	for seed := 1; seed <= *seeds; seed++ {
		for _, c := range contests(jobs) {
			for _, e := range entries(l.t) {
				l.tune(c, e, seed)
			}
		}
	}
}

func TestSparktune(t *testing.T) { newLab(t).tuneAll(testJobs) }

var develop = flag.Bool("develop", false, "run the development jobs")

func newDevelopmentLab(t *testing.T) *lab {
	l := newLab(t)
	if !*develop {
		t.Skip("it needs -develop")
	}
	return l
}

func TestDevelopment(t *testing.T) { newDevelopmentLab(t).tuneAll(developmentJobs) }
