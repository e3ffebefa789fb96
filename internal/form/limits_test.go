package form

import (
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/submit"
)

func TestInputPastALimitIsRefused(t *testing.T) {
	const application = "apiVersion: v\nkind: SparkApplication\n"
	for text, want := range map[string]string{
		strings.Repeat("\n", submit.MaxSettingsSize+1):                    "limit of 2 MiB for settings",
		strings.Repeat("spark.a 1\n", submit.MaxSettings+1):               "limit of 20000 settings",
		"jdbc:hive2://h/?" + strings.Repeat("a=1;", submit.MaxSettings+1): "limit of 20000 settings",
		strings.Repeat("[", 1<<20):                                        "limit of 10000 lists and objects",
		"#!/bin/sh\n" + strings.Repeat("(", 1<<19):                        "job: it nests deeper",
		"#!/bin/sh\n" + strings.Repeat("if ", 1<<18):                      "job: it nests deeper",
		"#!/bin/sh\n" + strings.Repeat("a|", 5000) + "a":                  "job: it nests deeper",
		application + "spec: " + strings.Repeat("[", 1<<20):               "depth of 10000",
		application + "spec: &loop {driver: *loop}":                       "aliases written out",
		application + "a: &long " + strings.Repeat("x", 1<<12) + "\nspec:\n  arguments: [" + strings.Repeat("*long,", 1<<12) + "]": "aliases written out",
	} {
		if _, err := ReadFrom(strings.NewReader(text), "job", noSite); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, not %q", text, err, want)
		}
	}
}
