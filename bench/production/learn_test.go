// Package production measures run --learn on real Spark: see docs/benchmarks.md. It runs only under make bench-production.
package production

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/report"
	"github.com/sparktune/sparktune/internal/tuning"
)

var measure = flag.Bool("measure", false, "run real Spark for about ten minutes")

const customers, rowsForEachSize = 1000, 1_500_000

// week gives each day's input, which varies threefold.
var week = []int{2, 3, 2, 3, 2, 1, 1}

type nightly struct {
	*sparktest.Shell
	script string
}

func (n nightly) command(night, size int) []string {
	day := time.Date(2027, 2, 1+night, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	n.Run("ln", "-sfn", fmt.Sprint("size", size), "sales/"+day)
	return []string{"spark-submit", n.script, day}
}

func (n nightly) run(night int) report.Details {
	n.Run(append([]string{"sparktune", "run", "--learn", "--job", "ledger", "--"}, n.command(night, week[night%7])...)...)
	var details report.Details
	if err := json.Unmarshal([]byte(n.Run("sparktune", "show", "--json", "ledger").Stdout), &details); err != nil {
		n.Fatal(err)
	}
	return details
}

func (n nightly) writeSales() {
	random := rand.New(rand.NewPCG(1, 1))
	for size := 1; size <= 3; size++ {
		var rows strings.Builder
		for row := range size * rowsForEachSize {
			fmt.Fprintf(&rows, "%d,%d,%d\n", row%customers, random.IntN(50), random.IntN(10_000))
		}
		n.Write(fmt.Sprintf("sales/size%d/part.csv", size), rows.String())
	}
}

// checkLedger looks for each customer once on each night.
func (n nightly) checkLedger(nights int) {
	var keys []string
	parts, _ := filepath.Glob(filepath.Join(n.Dir, "ledger", "part-*"))
	for _, part := range parts {
		text, _ := os.ReadFile(part)
		for row := range strings.Lines(string(text)) {
			keys = append(keys, strings.Join(strings.Split(row, ",")[:2], ","))
		}
	}
	if rows, distinct := len(keys), len(slices.Compact(slices.Sorted(slices.Values(keys)))); rows != nights*customers || distinct != rows {
		n.Errorf("the ledger has %d rows, %d of them distinct, after %d nights", rows, distinct, nights)
	}
}

func TestAJobThatAppendsLearnsAndThenRegresses(t *testing.T) {
	if !*measure {
		t.Skip("it takes about ten minutes; use make bench-production")
	}
	const nights, slowRun = 20, 1.3
	script, _ := filepath.Abs("ledger.py")
	n := nightly{sparktest.Find(t, "4").NewShell(t), script}
	n.Write("conf/spark-defaults.conf", "spark.master local[2]\nspark.ui.enabled false\n")
	n.writeSales()

	var details report.Details
	for night := range nights {
		details = n.run(night)
	}
	t.Log(n.Run("sparktune", "show", "ledger").Stdout)
	if n.checkLedger(nights); details.State != tuning.Tuned {
		t.Fatal("no gain was confirmed")
	}

	// What the baseline would take is measured by itself, without sparktune.
	baseline, worst := make([]float64, 4), 0.0
	for size := 1; size <= 3; size++ {
		began := time.Now()
		n.Run(n.command(100+size, size)...)
		baseline[size] = time.Since(began).Seconds()
	}
	for night, run := range details.History {
		worst = max(worst, run.Seconds/baseline[week[night%7]])
	}
	if t.Logf("the baseline takes %.1f s for each size, and the slowest run %.2fx that", baseline[1:], worst); worst > slowRun {
		t.Error("that is too slow")
	}

	n.Write("regression", fmt.Sprint(baseline[3]))
	slow := 0
	for slow < 3 && details.State == tuning.Tuned {
		details, slow = n.run(nights+slow), slow+1
	}
	if t.Logf("after %d slow runs it is %s: %s", slow, details.State, details.Reason); details.State != tuning.Withdrawn {
		t.Error("the regression stands")
	}
}
