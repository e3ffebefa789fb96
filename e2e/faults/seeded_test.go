package faults

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/tuning"
)

// The faults. A full disk is a limit on the size of files, past which every write fails.
const (
	killed, cancelled     = "killed", "cancelled"
	storeDown, storeHangs = "store-down", "store-hangs"
	diskFull              = "disk-full"
	noLog, damagedLog     = "no-log", "damaged-log"
)

var (
	faults = []string{killed, storeDown, killed, storeHangs, cancelled, diskFull, noLog, damagedLog, killed, storeDown}
	// The job appends under run, so that a second launch would write twice.
	uses = []string{"run", "run-that-fails", "learn", "tune", "tune-on-yarn"}
)

func TestSeededFaultsLoseAndDoubleNothing(t *testing.T) {
	const seeds = 200
	servers.EachEngine(t, func(t *testing.T, engine *servers.Engine) {
		var group errgroup.Group
		group.SetLimit(10)
		for seed := slices.Index([]string{"sqlite", "mysql", "postgres"}, filepath.Base(t.Name())); seed < seeds; seed += 3 {
			fault, use := faults[seed%len(faults)], uses[seed/len(faults)%len(uses)]
			group.Go(func() error {
				t.Run(fmt.Sprint(seed, "-", use, "-", fault), func(t *testing.T) {
					newMishap(t, engine, seed).check(use, fault)
				})
				return nil
			})
		}
		_ = group.Wait()
	})
}

// mishap is a user to whom one fault happens, at a moment that a seed picks.
type mishap struct {
	user
	random *rand.Rand
	// proxy is nil for SQLite.
	proxy *servers.Proxy
}

func newMishap(t *testing.T, engine *servers.Engine, seed int) mishap {
	m := mishap{user: userOf(t), random: rand.New(rand.NewPCG(uint64(seed), 0))}
	if database := engine.NewDatabase(t); database != "" {
		m.proxy = servers.NewProxy(t, engine.Address)
		m.join(strings.Replace(database, engine.Address, m.proxy.Address, 1))
	}
	return m
}

func (m mishap) history() []report.Run { return m.only().History }

// breakStore returns the way to mend it.
func (m mishap) breakStore(hang bool) (mend func()) {
	if m.proxy != nil {
		m.proxy.Break(m.random.IntN(45), hang)
		return m.proxy.Mend
	}
	path := filepath.Join(m.Dir, "store", "sparktune.db")
	if !hang {
		m.Run("sh", "-c", `mv "$0" "$0.away" && mkdir "$0"`, path)
		return func() { m.Run("sh", "-c", `rmdir "$0" && mv "$0.away" "$0"`, path) }
	}
	db := must(sql.Open("sqlite", path+"?_pragma=busy_timeout(9000)"))
	db.SetMaxOpenConns(1)
	must(db.Exec("BEGIN EXCLUSIVE"))
	return func() { _ = db.Close() }
}

func (m mishap) check(use, fault string) {
	command, options, tunes := application, map[bool]string{true: "run --learn", false: "run"}[use == "learn"], strings.HasPrefix(use, "tune")
	own := act{Sleep: 60 * time.Millisecond, Plan: appends, NoLog: fault == noLog, Damage: fault == damagedLog}
	withSettings := own
	withSettings.If, withSettings.Exit = tuned, map[bool]int{true: 3}[use == "run-that-fails"]
	if tunes {
		options, own.Plan, withSettings.Plan = "tune --rerun-safe --space space.yml --runs 4", scan, scan
	}
	if use == "tune-on-yarn" {
		// Only a trial that is known to write nothing may be stopped. Any other ends by itself.
		if command = m.fakeYARN(); fault == killed || fault == cancelled {
			withSettings.Sleep = forever
		}
	}
	if use == "learn" || tunes {
		m.Run(line("run", command)...)
	} else {
		m.Recommend(proven, command...)
	}
	before := m.history()
	m.stage(withSettings, own)

	code := m.suffer(fault, line(options, command), use == "tune-on-yarn")
	for _, launch := range m.launches() {
		m.await("the launcher's end", func() bool { return !alive(launch.PID) })
	}
	if use == "tune-on-yarn" {
		m.await("the application's end", func() bool { return m.runningApplications() == 0 })
	}
	var after []report.Run
	m.await("every run's end", func() bool {
		m.Run("sparktune", "settle")
		after = m.history()
		// With a full disk, a run's end may be written nowhere.
		return fault == diskFull || !slices.ContainsFunc(after[len(before):], func(run report.Run) bool { return run.Outcome == job.Running && len(m.launches()) > 0 })
	})

	launches, interrupted := m.launches(), fault == killed || fault == cancelled
	switch recorded := len(after) - len(before); {
	case !tunes && (len(launches) > 1 || len(launches) == 0 && !interrupted):
		m.t.Errorf("the job was launched %d times", len(launches))
	case !tunes && !interrupted && code != map[bool]int{true: withSettings.Exit}[slices.Contains(launches[0].Argv, tuned)]:
		m.t.Errorf("the exit code was %d", code)
	case recorded < 0 || !slices.EqualFunc(before, after[:len(before)], func(a, b report.Run) bool { return a.ID == b.ID && a.Outcome == b.Outcome }):
		m.t.Errorf("a recorded run was lost: %+v, then %+v", before, after)
	case recorded < len(launches) && fault != diskFull, recorded > len(launches)+1:
		m.t.Errorf("%d launches are recorded as %+v", len(launches), after[len(before):])
	case use == "run-that-fails" && code == 3 && fault != diskFull && !interrupted && m.only().State != tuning.Withdrawn:
		m.t.Error("settings that failed still stand")
	}
	m.stage()
	if m.Run(line("run", command)...); len(m.history()) != len(after)+1 {
		m.t.Error("the next run was not recorded")
	}
}

// suffer runs a command through a fault, and returns its exit code once the fault has been mended.
func (m mishap) suffer(fault string, argv []string, slowly bool) int {
	switch fault {
	case storeDown, storeHangs:
		defer m.breakStore(fault == storeHangs)()
	case diskFull:
		argv = append([]string{"sh", "-c", fmt.Sprint(`ulimit -S -f `, []int{0, 1, 4, 16, 64}[m.random.IntN(5)], `; exec "$@"`), "sh"}, argv...)
	}
	b := &background{Cmd: m.Command(argv...)}
	if err := b.Start(); err != nil {
		m.t.Fatal(err)
	}
	if sig, signals := map[string]syscall.Signal{killed: syscall.SIGKILL, cancelled: syscall.SIGTERM}[fault]; signals {
		// Half come before the launch, and the rest during it or while it is recorded.
		if slowly || m.random.IntN(2) == 0 {
			m.await("a launch", func() bool { return len(m.launches()) > map[bool]int{true: 1}[slowly] })
		}
		time.Sleep(time.Duration(m.random.IntN(120_000)) * time.Microsecond)
		_ = b.Process.Signal(sig)
	}
	// A search waits for a store that hangs, until its user gives up.
	if fault == storeHangs && slices.Contains(argv, "tune") {
		defer time.AfterFunc(2*time.Second, func() { _ = b.Process.Kill() }).Stop()
	}
	return b.exitCode()
}

func TestARunMadeWhileTheDatabaseWasDownIsRecordedLater(t *testing.T) {
	t.Parallel()
	m := newMishap(t, servers.Postgres(t), 0)
	m.Recommend(proven, query...)
	m.stage(act{If: tuned, Sleep: slow, Exit: 1})
	failing := m.start(1, line("run", query))
	m.proxy.Break(0, false)
	if code := failing.exitCode(); code != 0 || !strings.Contains(failing.stderr.String(), "will be recorded later") {
		t.Fatalf("exit code %d: %s", code, &failing.stderr)
	}
	if said := m.expect(0, "unchanged", line("run", query)).Stderr; strings.Count(said, "\n") != 1 || strings.Contains(said, "s3cret") {
		t.Error(said)
	}
	m.proxy.Mend()
	// The failure that the store has yet to hear of already counts.
	m.Run(line("run", query)...)
	m.expectLaunches("TXXO", query)
	m.expectOutcomes(m.history(), job.Succeeded, job.Failed, job.Succeeded, job.Succeeded, job.Succeeded)
}
