package job

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var volatile = sync.OnceValue(func() (p struct{ id, time, part *regexp.Regexp }) {
	const (
		year  = `(?:19|20)\d\d`
		month = `(?:0?[1-9]|1[0-2])`
		day   = `(?:[12]\d|3[01]|0?[1-9])`
		clock = `(?:[T _-]?[0-2]\d(?:[:_-]?[0-5]\d){0,2}(?:[.,]\d{1,9})?(?:Z|[+-][01]\d:?[03][05])?)?`
	)
	p.id = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,64}` +
		`|(?:scheduled|manual|backfill|dataset_triggered|asset_triggered)__[\w:.+-]+` + // Airflow
		`|application_\d{13}_\d+|\d{7}-\d{15}-oozie-\w+-[WCB](?:@\d+)?`)
	p.time = regexp.MustCompile(`(` + year + `/` + month + `/` + day + `(?:/[0-2]\d)?` + clock +
		`|` + year + `[-._]` + month + `[-._]` + day + clock +
		`|` + day + `[-./]` + day + `[-./]` + year + clock +
		`|` + year + `(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])` + clock +
		`|` + year + `[-/](?:0[1-9]|1[0-2])|20[2-9]\d(?:0[1-9]|1[0-2])` +
		`|(?:1[5-9]|20)\d{8}(?:\d{3})?)(?:\D|$)`) // seconds or milliseconds since 1970
	p.part = regexp.MustCompile(`(?i)((?:^|[^a-z])(?:year|month|day|hour|hr|minute)=['"]?)\d{1,4}\b|(run[_-]?id=['"]?)[\w:.+-]+`)
	return p
})

// maskVolatile hides what changes from one run of a job to the next: dates, times, UUIDs and run ids.
func maskVolatile(text string) string {
	if !strings.ContainsAny(text, "0123456789") {
		return text
	}
	text = volatile().part.ReplaceAllString(volatile().id.ReplaceAllString(text, "<id>"), "$1$2<n>")
	var masked strings.Builder
	done := 0
	for _, match := range volatile().time.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[2], match[3]
		partOfNumber := start > 0 && '0' <= text[start-1] && text[start-1] <= '9'
		// 1500000000 is a count: no scheduler's time is that round.
		if partOfNumber || strings.HasSuffix(text[start:end], "00000000") {
			continue
		}
		masked.WriteString(text[done:start] + "<time>")
		done = end
	}
	return masked.String() + text[done:]
}

// maskArguments also hides the values of flags that name a part of a date or a run.
func maskArguments(arguments []string) []string {
	volatileFlags := []string{"year", "month", "day", "hour", "minute", "runid", "jobrunid", "dagrunid", "executionid", "batchid", "trynumber"}
	masked := make([]string, len(arguments))
	for i, argument := range arguments {
		masked[i] = maskVolatile(argument)
		if i == 0 || !strings.HasPrefix(arguments[i-1], "-") || !strings.ContainsAny(argument, "0123456789") {
			continue
		}
		if slices.Contains(volatileFlags, strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(arguments[i-1]))) {
			masked[i] = "<n>"
		}
	}
	return masked
}
