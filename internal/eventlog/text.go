package eventlog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern compiles on first use, because package initialisation delays every wrapped Spark job.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// before returns s up to the first of the given characters.
func before(s, characters string) string {
	if i := strings.IndexAny(s, characters); i >= 0 {
		return s[:i]
	}
	return s
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
