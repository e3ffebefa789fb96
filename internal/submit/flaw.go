package submit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Flaw is a fault in how a file or a command is written.
type Flaw struct {
	// File is "" for the document that is being read.
	File         string
	Line         int
	Key, Message string
	Fatal        bool
}

// In describes a flaw of the document at a path, which is "" for a command or a URL.
func (f Flaw) In(path string) string {
	if path = cmp.Or(f.File, path); path != "" && f.Line > 0 {
		path = fmt.Sprintf("%s:%d", path, f.Line)
	}
	return strings.Join(slices.DeleteFunc([]string{path, f.Key, f.Message}, func(part string) bool { return part == "" }), ": ")
}

// AsSparkReads returns those of a properties file's assignments that Spark finds in its bytes, and why it misses the others.
func AsSparkReads(path string, data []byte, assignments []Assignment) ([]Assignment, []Flaw) {
	switch {
	case isUTF16(data):
		return nil, []Flaw{{File: path, Line: 1, Message: "the file is in UTF-16, and Spark would find no key in it; save it as UTF-8"}}
	case bytes.HasPrefix(data, []byte(ByteOrderMark)) && len(assignments) > 0 && assignments[0].Line == 1:
		return assignments[1:], []Flaw{{File: path, Line: 1, Key: assignments[0].Key,
			Message: "Spark takes the file's byte-order mark for a part of this key, and ignores it; save the file without one"}}
	}
	return assignments, nil
}
