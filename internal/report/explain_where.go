package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/internal/diagnose"
	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/human"
)

// where places a stage in the user's code: by its call site or its SQL where those are theirs, and by its operators.
func where(stage *eventlog.Stage, of *diagnose.Diagnosis) string {
	site := stage.Name
	if query := of.QueryOf(stage); query != nil && !isUsers(site) {
		if site = query.Description; !isUsers(site) {
			site = fmt.Sprintf("SQL execution %d", query.ID)
		}
	}
	if action, file, found := strings.Cut(site, " at /"); found && !strings.Contains(action, " ") {
		site = action + " at " + path.Base(file)
	}
	return strings.Trim(human.Shorten(human.Line(site), 70)+": "+operators(stage, of), ": ")
}

// isUsers is false for the call sites that Spark gives to work from its own threads or from Python.
func isUsers(site string) bool {
	return site != "" && !containsAny(site, "$anonfun", "NativeMethodAccessor", "<unknown>", "DirectMethodHandle", "ThreadPoolExecutor", "FutureTask", "CompletableFuture")
}

// operators lists the first few that say what a stage does.
func operators(stage *eventlog.Stage, of *diagnose.Diagnosis) string {
	const shown = 4
	var names []string
	for _, name := range of.Operators(stage) {
		if len(names) < shown && !containsAny(name, "WholeStageCodegen", "mapPartitions", "ShuffleRead", "QueryStage", "ColumnarToRow") {
			names = append(names, human.Shorten(human.Line(name), 50))
		}
	}
	return strings.Join(names, ", ")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
