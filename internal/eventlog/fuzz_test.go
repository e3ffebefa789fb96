package eventlog

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"testing"
)

func FuzzFramings(f *testing.F) {
	for _, name := range []string{"lz4", "snappy", "lzf"} {
		data := stored(name)
		f.Add(data[:min(len(data), 12<<10)])
	}
	f.Add([]byte("ZV\x01\x00\x06\x00\x0c\x01ab\xe0\x01\x01ZV\x00\x00\x01c"))
	f.Add([]byte(snappyMagic + "\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x04\x02\x04ab"))
	f.Add(zstdFrame([]byte(startLine)))
	f.Fuzz(func(t *testing.T, data []byte) {
		decode := func(data []byte) []byte {
			text := decompress(bytes.NewReader(data), &allowance{bytes: 4 << 20})
			defer text.release()
			out, _ := io.ReadAll(io.LimitReader(text, 1<<20))
			return out
		}
		// A cut may hide the codec. Otherwise it can only shorten the text.
		half := data[:len(data)/2]
		if start := decode(half); len(start) > 16 && !bytes.Equal(start, half) && !bytes.HasPrefix(decode(data), start) {
			t.Errorf("the first half decodes to other text")
		}
	})
}

func FuzzRead(f *testing.F) {
	seen := map[string]bool{}
	for line := range bytes.Lines(fixtureText("shapes-4")) {
		if name := string(new(decoder).eventName(line)); !seen[name] && len(line) < 16<<10 {
			seen[name] = true
			f.Add(append([]byte(startLine), line...))
		}
	}
	f.Add([]byte(planLine("Execute InsertIntoHiveTable `t`, true, false", "SortMergeJoin Inner", "Subquery s", "Scan csv [a#1]")))
	f.Add(files{"eventlog": rolloverPart(1, 1, nil), "a/events_1_a": []byte(startLine)}.zip())
	f.Fuzz(func(t *testing.T, data []byte) {
		summaries, err := Read(t.Context(), files{"log": data}.fs(), "log")
		if (err == nil) == (len(summaries) == 0) {
			t.Fatalf("%d summaries and error %v", len(summaries), err)
		}
		for _, s := range summaries {
			var tasks int64
			for _, stage := range s.Stages {
				tasks += stage.Tasks
			}
			if tasks != s.Totals.Tasks || len(s.Damage) > 0 && !s.Partial || !s.Ended && s.Outcome() != Unknown {
				t.Errorf("inconsistent summary %+v", s)
			}
		}
		if _, propertiesErr := ReadHead(t.Context(), files{"log": data}.fs(), "log"); err == nil && errors.Is(propertiesErr, ErrNotLog) {
			t.Errorf("a log to Read but not to ReadHead")
		}
	})
}

func FuzzShortcut(f *testing.F) {
	const info = `{"Event":"SparkListenerTaskEnd","Task Info":{"Launch Time":1,"Executor ID":"1","Host":"h"`
	f.Add(lineOf(fixtureText("lz4"), "TaskEnd"))
	f.Add([]byte(info + `,"Finish Time":2,"Accumulables":[{"Name":"]},\"Task "}]},"Task Metrics":{"Result Size":3}}`))
	f.Add([]byte(info + `,"Accumulables":[],"Finish Time":2,"More":[]},"Task Metrics":{"Result Size":3}}`))
	f.Add([]byte(info + `,"Finish Time":2,"Accumulables":[{"a":{"b":[]},"Task Metrics":{"Result Size":9}}]},"Task Metrics":{}}`))
	f.Add([]byte(info + `,"Finish Time":2,"Accumulables":[]},"Task Executor Metrics":{"JVMHeapMemory":4,"x":[]},"Task Metrics":{}}`))
	f.Add([]byte(info + `,"Finish Time":2,"Accumulables":[]},"Stage ID":4,"x":{"y":[]},"Task Metrics":{}}`))
	const update = `{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate","executionId":3,"physicalPlanDescription":`
	for _, text := range []string{`""`, `"a\"b"`, `"a\\"`, `"\\\",\"executionId\":4"`} {
		f.Add([]byte(update + text + `,"sparkPlanInfo":{"nodeName":"Scan hive t"}}`))
	}
	f.Add(lineOf(fixtureText("shapes-4"), "SQLAdaptiveExecutionUpdate"))
	for _, first := range []string{`"a","accumulatorId":1`, `"a","accumulatorId":-1`, `"a\"","accumulatorId":1`} {
		for _, name := range []string{`b`, `data size`, `data\u0020size`} {
			f.Add([]byte(update + `"","sparkPlanInfo":{"nodeName":"Scan csv","metrics":[{"name":` + first + `,"metricType":"sum"},` +
				`{"name":"` + name + `","accumulatorId":2,"metricType":"size"},{"name":"c","accumulatorId":3,"metricType":"\"}"}]}}`))
		}
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var p parser
		want, ok := p.parseInFull(bytes.Clone(line))
		if !ok {
			return // The short cut does not check what it passes over.
		}
		if got, ok := p.parse(bytes.Clone(line)); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("the short cut changes the event")
		}
	})
}

// FuzzStencil cuts a stencil from one line, and reads with it that line with a stretch replaced.
func FuzzStencil(f *testing.F) {
	const start = `{"Event":"SparkListenerTaskStart",`
	for _, line := range []string{
		string(lineOf(fixtureText("lz4"), "TaskStart")),
		start + `"Stage ID":1,"Task Info":{"Host":"h","Executor ID":"1","Launch Time":10},"Task Executor Metrics":{"JVMHeapMemory":4}}`,
		start + `"Stage ID":1,"Task Metrics":{"Result Size":1,"Input Metrics":{"Bytes Read":2},"Other":{"Bytes Read":3}},"Task End Reason":{"Reason":"x"}}`,
		start + `"Stage ID":1,"Stage ID":null,"Stage Attempt ID": 2,"Task Info":{"Host":7}}`,
	} {
		for _, replacement := range []string{"7", "01", "-1", "1.5", `\n`, `"`, "99999999999999999999", ""} {
			for at := len(start); at < len(line); at++ {
				if line[at-1] == ':' || line[at-2] == ':' {
					f.Add([]byte(line), at, 1, []byte(replacement))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, first []byte, at, length int, replacement []byte) {
		if at < 0 || length < 0 || at > len(first) || length > len(first)-at {
			return
		}
		var s stencil
		var d decoder
		s.read(&d, first)
		second := slices.Concat(first[:at], replacement, first[at+length:])
		got, ok := s.read(&d, second)
		d.reset(second)
		if want := d.task(); ok != d.finish() || ok && *got != *want {
			t.Errorf("%s gave %+v, not %+v", second, *got, *want)
		}
	})
}

func TestStencilsFitMostTasksAndChangeNone(t *testing.T) {
	var quick, plain parser
	ends, fitted := 0, 0
	for _, name := range fixtureNames() {
		text, _ := expand(stored(name)) // One is cut off.
		for line := range bytes.Lines(text) {
			if line = trimLine(line); !bytes.HasPrefix(line, []byte(`{"Event":"SparkListenerTask`)) {
				continue
			}
			want, _ := plain.parseInFull(line)
			if got, _ := quick.parse(line); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: the stencil changes %s", name, line)
			}
			if _, isEnd := want.(taskEnd); isEnd {
				if ends++; quick.ends.fill(quick.shortened) {
					fitted++
				}
			}
		}
	}
	if fitted < ends*3/4 {
		t.Errorf("only %d of %d ends fit", fitted, ends)
	}
}

func TestPlansLoseMostOfTheirMetricsAndNothingElse(t *testing.T) {
	metrics, kept := 0, 0
	for _, name := range fixtureNames() {
		text, _ := expand(stored(name)) // One is cut off.
		for line := range bytes.Lines(text) {
			var p parser
			short := withoutUnusedMetrics(bytes.Clone(line))
			metrics += bytes.Count(line, []byte(`"accumulatorId"`))
			kept += bytes.Count(short, []byte(`"accumulatorId"`))
			want, _ := p.parseInFull(line)
			if got, _ := p.parseInFull(short); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: the event changes in %s", name, short)
			}
		}
	}
	if kept == 0 || kept > metrics/2 {
		t.Errorf("%d of %d metrics were kept", kept, metrics)
	}
}

func TestShortcutTakesSparksOwnLines(t *testing.T) {
	for _, name := range []string{"lz4", "lzf"} {
		var p parser
		_, ok := p.quickTaskEnd(lineOf(fixtureText(name), "TaskEnd"))
		if !ok || containsAny(string(p.shortened), "internal.metrics", "JVMOffHeapMemory", "Merged") {
			t.Errorf("%s: decoded %s", name, p.shortened)
		}
	}
}
