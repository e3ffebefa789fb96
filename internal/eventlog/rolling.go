package eventlog

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

const statusPrefix = "appstatus_"

// part is a file of a log that was written in several.
type part struct {
	name   string
	number int
}

func (p part) compare(other part) int { return cmp.Compare(p.number, other.number) }

// rollingNumber reads the n of "events_n_application".
func rollingNumber(name string) (int, bool) {
	rest, ok := strings.CutPrefix(name, "events_")
	digits, _, more := strings.Cut(rest, "_")
	n, err := strconv.Atoi(digits)
	return n, ok && more && err == nil && n > 0
}

// isRolling also knows a folder that has been renamed: by its status file, or by holding nothing but parts.
func isRolling(dir string, entries []fs.DirEntry) bool {
	parts, status := 0, false
	for _, entry := range entries {
		if _, ok := rollingNumber(entry.Name()); ok {
			parts++
		}
		status = status || strings.HasPrefix(entry.Name(), statusPrefix)
	}
	return strings.HasPrefix(path.Base(dir), "eventlog_v2_") || parts > 0 && (status || parts == len(entries))
}

func rollingLog(src *source, dir string, entries []fs.DirEntry) eventLog {
	log := eventLog{source: src, name: dir}
	var (
		parts []part
		// compact stands for its own part and all those before it.
		compact part
	)
	for _, entry := range entries {
		name := entry.Name()
		number, ok := rollingNumber(name)
		switch p := (part{path.Join(dir, name), number}); {
		case strings.HasPrefix(name, statusPrefix):
			log.live = strings.HasSuffix(name, inProgress)
		case !ok, strings.HasSuffix(name, ".compact"+inProgress):
		case !strings.HasSuffix(name, ".compact"):
			parts = append(parts, p)
		case number > compact.number:
			compact = p
		}
	}
	if log.compacted = compact.number > 0; log.compacted {
		log.parts = []string{compact.name}
		parts = slices.DeleteFunc(parts, func(p part) bool { return p.number <= compact.number })
	}
	slices.SortStableFunc(parts, part.compare)
	log.addParts(parts, compact.number+1)
	return log
}

// addParts takes parts in ascending order, which should be numbered one by one from next.
func (l *eventLog) addParts(parts []part, next int) {
	for _, p := range parts {
		switch {
		case p.number < next:
			l.report(p.name, fmt.Sprintf("a second file for part %d; skipped", p.number))
			continue
		case p.number == next+1:
			l.report(p.name, fmt.Sprintf("part %d, before it, is missing", next))
		case p.number > next:
			l.report(p.name, fmt.Sprintf("parts %d to %d, before it, are missing", next, p.number-1))
		}
		l.parts = append(l.parts, p.name)
		next = p.number + 1
	}
}

func (l *eventLog) report(name, what string) {
	l.damage = append(l.damage, l.source.label(name)+": "+what)
}
