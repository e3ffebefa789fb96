package overhead

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/e2e/sparktest"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

// BenchmarkStore is BenchmarkRun with a million runs stored, a tenth of them the job's own, and then with the database out of reach.
func BenchmarkStore(b *testing.B) {
	servers.EachEngine(b, func(b *testing.B, engine *servers.Engine) {
		sh, database := sparktest.Find(b, "4").NewShell(b), engine.NewDatabase(b)
		sh.Environ = append(sh.Environ, "SPARKTUNE_DB="+database)
		sh.Write("etl.py", "print('etl')\n")
		command := onClock(sh, []string{"spark-submit", "etl.py"})
		id := sh.Recommend(sparkconf.Settings{sparkconf.ShufflePartitions: "64"}, command...)
		db, err := sql.Open("sqlite", sh.Dir+"/store/sparktune.db")
		if database != "" {
			db = engine.Connect(b, database)
		}
		for _, statement := range filling(id) {
			if err == nil {
				_, err = db.Exec(statement)
			}
		}
		if err != nil || db.Close() != nil {
			b.Fatal(err)
		}
		b.Run("million-runs", func(b *testing.B) { measure(b, sh, "run --learn", command, "applying") })
		if database == "" {
			return
		}
		proxy := servers.NewProxy(b, engine.Address)
		sh.Environ = append(sh.Environ, "SPARKTUNE_DB="+strings.Replace(database, engine.Address, proxy.Address, 1))
		for name, hangs := range map[string]bool{"down": false, "hanging": true} {
			proxy.Break(0, hangs)
			b.Run(name, func(b *testing.B) { measure(b, sh, "run", command, "unchanged") })
		}
	})
}

// filling copies the store's one job 9,000 times, and its one run a million times.
func filling(id string) []string {
	const (
		thousands = "a.d * 1000 + b.d * 100 + c.d * 10 + d.d"
		digits    = "digits a, digits b, digits c, digits d"
		runs      = "INSERT INTO sparktune_runs (id, job_id, experiment, started_ms, outcome, seconds, likely_saving, document) "
	)
	return []string{
		"CREATE TABLE digits (d INTEGER)", "INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
		"CREATE TABLE model AS SELECT * FROM sparktune_runs",
		fmt.Sprintf("INSERT INTO sparktune_jobs SELECT CONCAT('job', %s), 'copy', 0, '{}' FROM %s WHERE a.d > 0", thousands, digits),
		runs + fmt.Sprintf(`SELECT CONCAT(a.d, b.d, c.d, d.d, e.d, f.d), CASE WHEN a.d > 0 THEN CONCAT('job', %[1]s) ELSE '%[2]s' END, 0,
			started_ms - 1000 - e.d * 10 - f.d - (%[1]s) * 100, outcome, seconds, 0, document FROM model, %[3]s, digits e, digits f ORDER BY 1`, thousands, id, digits),
	}
}
