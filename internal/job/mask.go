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
		named = `[-./_]?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[-./_]?`
		clock = `(?:[T _-]?[0-2]\d(?:[:_-]?[0-5]\d){0,2}(?:\.\d{1,9})?(?:Z|[+-][01]\d:?[03][05])?)?`
	)
	p.id = regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,64}` +
		`|(?:scheduled|manual|backfill|dataset_triggered|asset_triggered)__[\w:.+-]+` + // Airflow
		`|application_\d{13}_\d+|\d{7}-\d{15}-oozie-\w+-[WCB](?:@\d+)?`)
	p.time = regexp.MustCompile(`(` + year + `/` + month + `/` + day + `(?:/[0-2]\d)?` + clock +
		`|` + year + `[-._]` + month + `[-._]` + day + clock +
		`|` + year + `年` + month + `月(?:` + day + `日)?` +
		`|` + day + named + year + clock + `|` + year + named + day + clock +
		`|` + day + `[-./]` + day + `[-./]` + year + clock +
		`|` + year + `(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])` + clock +
		`|` + year + `[-/](?:0[1-9]|1[0-2])|20[2-9]\d(?:0[1-9]|1[0-2])` +
		`|(?:1[5-9]|20)\d{8}(?:\.\d+|(?:\d{3}){0,3}))(?:\D|$)`) // seconds, or parts of them, since 1970
	p.part = regexp.MustCompile(`(?i)((?:^|[^a-z])(?:year|month|day|hour|hr|hh|minute)=['"]?)\d{1,4}\b|(run[_-]?id=['"]?)[\w:.+-]+`)
	return p
})

// maskVolatile hides what changes from one run of a job to the next: dates, times, UUIDs and run ids.
// The patterns are slow and a script can be long, so they see only the phrases that hold digits.
func maskVolatile(text string) string {
	var masked strings.Builder
	masked.Grow(len(text))
	// A script names the same few dates again and again.
	const mostSeen = 1024
	seen := map[string]string{}
	start, digits := 0, 0
	for at := 0; at <= len(text); at++ {
		if at < len(text) && !endsPhrase(text, at) {
			if isDigit(text[at]) {
				digits++
			}
			continue
		}
		phrase := text[start:at]
		if digits > 0 {
			result, known := seen[phrase]
			if !known {
				if result = maskPhrase(phrase, digits); len(seen) < mostSeen {
					seen[phrase] = result
				}
			}
			phrase = result
		}
		masked.WriteString(phrase)
		masked.WriteString(text[at:min(at+1, len(text))])
		start, digits = at+1, 0
	}
	return masked.String()
}

// endsPhrase is true of the separators that no pattern spans. A space may part a date from its time.
func endsPhrase(text string, at int) bool {
	switch text[at] {
	case ' ':
		return at == 0 || at+1 == len(text) || !isDigit(text[at-1]) || !isDigit(text[at+1])
	case '(', ')', ',', ';', '\n':
		return true
	}
	return false
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func maskPhrase(text string, digits int) string {
	if digits >= 4 && (len(text) >= 32 || strings.Contains(text, "_")) {
		text = volatile().id.ReplaceAllString(text, "<id>")
	}
	if strings.Contains(text, "=") {
		text = volatile().part.ReplaceAllString(text, "$1$2<n>")
	}
	if digits < 5 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, match := range volatile().time.FindAllStringSubmatchIndex(text, -1) {
		start, end := match[2], match[3]
		partOfNumber := start > 0 && isDigit(text[start-1])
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
	masked := make([]string, len(arguments))
	for i, argument := range arguments {
		switch flag, value, inline := strings.Cut(argument, "="); {
		case inline && isVolatileFlag(flag, value):
			masked[i] = flag + "=<n>"
		case i > 0 && isVolatileFlag(arguments[i-1], argument):
			masked[i] = "<n>"
		default:
			masked[i] = maskVolatile(argument)
		}
	}
	return masked
}

func isVolatileFlag(flag, value string) bool {
	if !strings.HasPrefix(flag, "-") || strings.HasPrefix(value, "-") {
		return false
	}
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(flag))
	return slices.Contains([]string{"runid", "jobrunid", "dagrunid", "executionid", "batchid", "trynumber"}, name) ||
		slices.Contains([]string{"year", "month", "day", "hour", "minute"}, name) && strings.ContainsAny(value, "0123456789")
}
