package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func analyze(sql string) Script {
	variables := map[string]string{"day": "2027-01-31", "table": "t_${suffix}", "suffix": "x", "loop": "${loop}${loop}", "two": "1; drop table t"}
	return Analyze([]string{sql}, variables, func(name string) string { return map[string]string{"REGION": "eu"}[name] })
}

func TestWhatProvablyOnlyReads(t *testing.T) {
	for _, sql := range []string{
		"SELECT a, count(DISTINCT b), CAST(c AS DECIMAL(7,2)), rank() OVER (PARTITION BY a ORDER BY (b)) FROM t GROUP BY ROLLUP (a)",
		"with top (k, n) as (select k, sum(n) from t group by k), rest(k) as (select 1) select * from top where k in (select k from rest) and not exists (select 1)",
		"select * from (select 1) x(a) join (values (1)) as y(a) using (a) lateral view explode(array(1)) e as b",
		"select /*+ BROADCAST(b), REPARTITION(3) */ 'insert into t; drop table t', `insert`, update, delete from t -- ; drop table t",
		"use db; set spark.sql.shuffle.partitions=4; /* a /* nested */ ; drop table t */ show tables; describe t; explain insert into t select 1;;",
		"create or replace temp view v(a) as select 1; cache lazy table v; select * from v; uncache table v; drop view if exists v",
		"create temporary view v (a int, b varchar(3)) using csv options (path '/data'); table v",
		"select * from ${table} where d = '${hivevar:day}' and r = '${env:REGION}' -- ${unset}",
		"set hivevar:n=3; select ${n}",
		"refresh table t; refresh function f; refresh '/data'; refresh /data; set; set -v",
		"set spark.job.description=日报（新）; select '“北京”；' as `城市` -- \xd6\xd0\xce\xc4",
		`select transform(xs, x -> x + 1), r'\d+', 'it\'s; fine', "q" from t`,
		"(select 1) union all (select 2) order by 1 limit (3)",
		"select case when a then (1) else (2) end, extract(year from d), substring(s from 1 for 2), date_add(d, 1), percentile_cont(0.5) within group (order by a) from t",
		"select * from t pivot (sum(a) for b in (1, 2))",
		"select try_cast(a as int) from db.t x(a, b) join identifier('u') on true |> extend (a + 1) as c",
		"",
	} {
		if script := analyze(sql); script.Doubt != "" || script.Opaque {
			t.Errorf("%s\nis doubted: %s", sql, script.Doubt)
		}
	}
}

func TestWritesThatALogWouldShow(t *testing.T) {
	for sql, target := range map[string]string{
		"INSERT INTO db.`t` (a, b) VALUES (1, 2)":                                 "db.t",
		"insert overwrite table t partition (d='${day}') select 1":                "t",
		"insert overwrite local directory '/out' using csv select 1":              "/out",
		"with s as (select 1) insert /* quietly */ into t select * from s":        "t",
		"from s insert overwrite table t select a":                                "t",
		"with s as (select 1) merge into t using s on 1 when matched then delete": "t",
		"with s as (select 1) delete from t":                                      "t",
		"with s as (select 1) update t set a = 1":                                 "t",
		"select 1;\r\ncreate table if not exists t (a int)":                       "t",
		"create view v as select 1":                                               "v",
		"drop view v":                                                             "v",
		"select 1 -- comment\r; drop table t":                                     "t",
		"with s as (select 1) insert\u00a0into t select * from s":                 "t",
		"from s insert\u3000overwrite\u2003table t select a":                      "t",
		"analyze table t compute statistics":                                      "",
		"truncate table t":                                                        "",
	} {
		if script := analyze(sql); script.Doubt == "" || script.Opaque || strings.Join(script.Targets, "") != target {
			t.Errorf("%s\ngives %+v", sql, script)
		}
	}
}

func TestWhatProvesNothing(t *testing.T) {
	for _, sql := range []string{
		"select transform(a) using 'rm -r /data' from t", "from t map a using 'sh' as b",
		"select reflect('java.lang.System', 'exit', 1)", "select `java_method`('a', 'b')", "select try_reflect ('a', 'b')",
		"select notify(a)", "select db.sum(a)", "select /*+ H(a) */ notify(a)", "select a, notify(b) as (x, y)", "select 1 from t lateral view notify(a) x",
		"select identifier('notify')(a)", "select transform(a) using r'sh' from t", "select 1 from lateral notify(a)", "select 1 where exists (select notify(a))",
		"create temporary function f as 'com.example.F'", "create temporary view v using jdbc options (url 'x')",
		"add jar /x.jar", "! rm -r /data", "dfs -rm /data", "source other.sql", "call system.expire()", "execute immediate 'drop table t'", "vacuum t",
		"begin drop table t; end", "refresh materialized view v",
		"select ${unset}", "select '${system:user.name}'", "select ${loop}", "select ${two}", "select ${env:UNSET}",
		"select 'open", "select 1 /* open", "select `a;drop table t;b`", `select r'\'; --'; drop table t`, "select 1 -- joined\\\n'; drop table t; '",
		"select '\n-- '\n'; drop table t; --'", "set spark.sql.parser.escapedStringLiterals=true",
	} {
		if script := analyze(sql); script.Doubt == "" || !script.Opaque {
			t.Errorf("%s\ngives %+v", sql, script)
		}
	}
}

func TestLayoutAndCommentsDoNotChangeAScript(t *testing.T) {
	plain := analyze("select a,b from t where c='X' and d>=1").Statements
	if got := analyze("-- daily\r\nSELECT\u00a0a , b\r\n\tFROM t /* all */\r\nWHERE c = 'X' AND d >= 1 ;\r\n\r\n").Statements; !slices.Equal(got, plain) {
		t.Errorf("%q differs from %q", got, plain)
	}
	if got := analyze("select a,b from t where c='x' and d>=1").Statements; slices.Equal(got, plain) {
		t.Error("the case of a string made no difference")
	}
}

func TestADoubtNamesItsCause(t *testing.T) {
	for sql, want := range map[string]string{
		"select 1; select ‘a’":                      `statement 2 has "‘" outside quotes`,
		"select 1；drop table t":                     `statement 1 has "；" outside quotes`,
		"select 1\n# it's\n; drop table t;\n# it's": `statement 1 has "#" outside quotes`,
		"select\u200b1":                             `statement 1 has "\u200b" outside quotes`,
		"select '\xb1\xb1\xbe\xa9'":                 "save it as UTF-8",
		"select " + strings.Repeat("(", maxTokens):  "limit of 1000000 words",
		"set a=" + strings.Repeat("x", maxSubstitutedBytes/4) + strings.Repeat("; use ${a}", 5): "limit of 16 MiB",
	} {
		if script := analyze(sql); !script.Opaque || !strings.Contains(script.Doubt, want) {
			t.Errorf("%.40q is doubted because %q, not %q", sql, script.Doubt, want)
		}
	}
}

func TestStringsInGBKStayApart(t *testing.T) {
	if beijing := analyze("select '\xb1\xb1\xbe\xa9'").Statements; slices.Equal(beijing, analyze("select '\xb9\xe3\xb6\xab'").Statements) {
		t.Errorf("both are %q", beijing)
	}
}

func TestFacts(t *testing.T) {
	script := analyze("SET spark.sql.shuffle.partitions = 4 ; select brand from t order by RAND(1)")
	if script.Sets["spark.sql.shuffle.partitions"] != "4" || !script.PartitionSensitive || !script.PrintsEarly {
		t.Errorf("%+v", script)
	}
	if script = analyze("use db; select rand, brand from t; -- done"); script.PartitionSensitive || script.PrintsEarly {
		t.Errorf("%+v", script)
	}
}

// Whatever stands before it, a write that Spark would reach as a statement of its own is doubted.
func FuzzAWriteCannotBeHidden(f *testing.F) {
	f.Add("select 'a;' /* b */ from `t` -- c")
	f.Add("create temp view v as with a(b) as (select ${day}) select f(")
	f.Fuzz(func(t *testing.T, before string) {
		if script := analyze(before + "\n;\ndrop table t"); script.Doubt == "" {
			t.Errorf("%q hides the write: %q", before, script.Statements)
		}
	})
}

func TestASetIsLaidOutLikeAnyStatementAndKeptAsWritten(t *testing.T) {
	const written = "SET hivevar:part = id,\n-- name,\n Hour = 5"
	script := analyze(written + "; select 1")
	if script.Statements[0] != "set hivevar:part=id, hour=5" || len(script.Assignments) != 1 || script.Assignments[0] != written {
		t.Errorf("%+v", script)
	}
}
