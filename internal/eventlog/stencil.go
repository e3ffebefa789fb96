package eventlog

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"
)

const (
	maxStencilBytes = 4 << 10
	// stencilPatience is how many lines must miss between two tries at a new stencil, which costs
	// more than decoding does.
	stencilPatience = 16
)

// stencil reads task events by comparing text instead of parsing it. Nearly all of a log's differ
// only in their numbers and short strings, so it is cut from one line that the decoder has read,
// with a hole for each such value. A line that fits has that line's structure, and so its meaning.
type stencil struct {
	holes []hole
	tail  []byte
	// rest counts the misses until the next try.
	rest int

	// The holes point into these.
	task             task
	stageID, attempt int64
}

// hole is a value, and the text that leads up to it.
type hole struct {
	lead     []byte
	isString bool
	field
}

// field is where a value goes. It is zero for one that no Summary needs.
type field struct {
	number *int64
	text   *string
}

// read decodes a task's start or end, with the stencil if the line fits it.
func (s *stencil) read(d *decoder, line []byte) (*task, bool) {
	if s.fill(line) {
		filled := s.task
		return &filled, true
	}
	d.reset(line)
	decoded := d.task()
	ok := d.finish()
	if s.rest--; ok && s.rest < 0 && len(line) <= maxStencilBytes {
		s.cut(d, bytes.Clone(line), decoded)
	}
	return decoded, ok
}

func (s *stencil) fill(line []byte) bool {
	s.task.usage, s.task.launch, s.task.finish, s.task.heap, s.stageID, s.attempt = usage{}, 0, 0, 0, 0, 0
	for i := range s.holes {
		h := &s.holes[i]
		if !bytes.HasPrefix(line, h.lead) {
			return false
		}
		line = line[len(h.lead):]
		var length int
		if h.isString {
			if length = plainLength(line); h.text != nil && *h.text != string(line[:length]) {
				*h.text = string(line[:length])
			}
		} else {
			var value int64
			if value, length = leadingNumber(line); length == 0 {
				return false
			}
			if h.number != nil {
				*h.number += value
			}
		}
		line = line[length:]
	}
	s.task.stage = stageKey{id: int(s.stageID), attempt: int(s.attempt)}
	return s.tail != nil && bytes.Equal(line, s.tail)
}

// plainLength counts the leading bytes that stand for themselves in a JSON string.
func plainLength(text []byte) int {
	for i, c := range text {
		if c == '"' || c == '\\' || c < ' ' || c > '~' {
			return i
		}
	}
	return len(text)
}

// leadingNumber reads a whole number in JSON's form. The length is zero if there is none, or it could overflow.
func leadingNumber(text []byte) (value int64, length int) {
	const maxDigits = 18
	for ; length < len(text) && text[length]-'0' <= 9; length++ {
		value = value*10 + int64(text[length]-'0')
	}
	if length > maxDigits || length > 1 && text[0] == '0' {
		return 0, 0
	}
	return value, length
}

// cut makes the stencil from a line, which it keeps. It leaves one that nothing fits if the line is unusual.
func (s *stencil) cut(d *decoder, line []byte, decoded *task) {
	*s = stencil{rest: stencilPatience, task: task{reason: decoded.reason, message: decoded.message}}
	d.reset(line)
	c := cutter{stencil: s, decoder: d, line: line}
	if c.object(nil) && d.finish() {
		s.tail = line[c.done:]
	}
}

type cutter struct {
	*stencil
	decoder *decoder
	line    []byte
	// done is where the last hole ends.
	done int
}

// object declines a repeated key, and a needed value that no hole can hold.
func (c *cutter) object(parents []string) bool {
	d := c.decoder
	var seen []string
	for name := range d.fields() {
		key := string(name)
		if slices.Contains(seen, key) {
			return false
		}
		seen = append(seen, key)
		target := c.fieldFor(parents, key)
		switch {
		case key == "Event" || key == "Task End Reason": // They stay as text that must match.
		case target == field{} && d.json.Next() == jx.Object:
			if !c.object(append(parents, key)) {
				return false
			}
		default:
			d.unread = false
			value, err := d.json.Raw()
			if err != nil || !c.addHole(value, target) && target != (field{}) {
				return false
			}
		}
	}
	return true
}

// addHole takes a part of the line.
func (c *cutter) addHole(value []byte, target field) bool {
	start := cap(c.line) - cap(value)
	_, length := leadingNumber(value)
	isString := value[0] == '"'
	if isString {
		start, value = start+1, value[1:len(value)-1]
		length = plainLength(value)
	}
	if length != len(value) || isString && target.number != nil || !isString && target.text != nil {
		return false
	}
	c.holes, c.done = append(c.holes, hole{c.line[c.done:start], isString, target}), start+length
	return true
}

// fieldFor agrees with decoder.task; FuzzStencil holds it to that.
func (s *stencil) fieldFor(parents []string, key string) field {
	if len(parents) > 0 && parents[0] == "Task Metrics" && !slices.ContainsFunc(parents[1:], func(name string) bool { return !isMetricGroup(name) }) {
		return field{number: s.task.usage.counter([]byte(key))}
	}
	inInfo := slices.Equal(parents, []string{"Task Info"})
	switch {
	case len(parents) == 0 && key == "Stage ID":
		return field{number: &s.stageID}
	case len(parents) == 0 && key == "Stage Attempt ID":
		return field{number: &s.attempt}
	case inInfo && key == "Launch Time":
		return field{number: &s.task.launch}
	case inInfo && key == "Finish Time":
		return field{number: &s.task.finish}
	case inInfo && key == "Executor ID":
		return field{text: &s.task.executor}
	case inInfo && key == "Host":
		return field{text: &s.task.host}
	case key == "JVMHeapMemory" && slices.Equal(parents, []string{"Task Executor Metrics"}):
		return field{number: &s.task.heap}
	}
	return field{}
}
