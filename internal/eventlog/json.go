package eventlog

import (
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// decoder reads one line of JSON. Its first error sticks, so that callers check once, at the end.
// A null reads as the zero value of any type.
type decoder struct {
	json jx.Decoder
	err  error
	// unread is set while the value under the cursor has not been consumed.
	unread bool
	// planNodes counts those on this line.
	planNodes int
}

func (d *decoder) reset(line []byte) {
	d.json.ResetBytes(line)
	d.err, d.planNodes = nil, 0
}

// finish reports whether the line was one well-formed value and nothing more.
func (d *decoder) finish() bool {
	return d.err == nil && d.json.Skip() == io.EOF //nolint:errorlint // A wrapped EOF is a second value, cut short.
}

// begin claims the value under the cursor, and reports whether there is one to read.
func (d *decoder) begin() bool {
	d.unread = false
	if d.err != nil {
		return false
	}
	if d.json.Next() == jx.Null {
		d.err = d.json.Null()
		return false
	}
	return true
}

var errStopped = errors.New("stopped early")

// settle skips the value that a loop's body left unread.
func (d *decoder) settle(more bool) error {
	if !more {
		return errStopped
	}
	if d.unread {
		d.unread = false
		return d.json.Skip()
	}
	return d.err
}

// fields yields an object's keys, each valid until the next. Values that are not read are skipped.
func (d *decoder) fields() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if d.begin() {
			d.err = d.json.ObjBytes(func(_ *jx.Decoder, key []byte) error {
				d.unread = true
				return d.settle(yield(key))
			})
		}
	}
}

// field yields once for each value of the object that has the given key.
func (d *decoder) field(name string) func(func() bool) {
	return func(yield func() bool) {
		for key := range d.fields() {
			if string(key) == name && !yield() {
				return
			}
		}
	}
}

// items yields an array's indexes. Values that are not read are skipped.
func (d *decoder) items() iter.Seq[int] {
	return func(yield func(int) bool) {
		if d.begin() {
			index := -1
			d.err = d.json.Arr(func(*jx.Decoder) error {
				d.unread = true
				index++
				return d.settle(yield(index))
			})
		}
	}
}

func (d *decoder) int64() (n int64) {
	if d.begin() {
		n, d.err = d.json.Int64()
	}
	return n
}

func (d *decoder) int() int { return int(d.int64()) }

func (d *decoder) ints() (list []int) {
	for range d.items() {
		list = append(list, d.int())
	}
	return list
}

func (d *decoder) bool() (b bool) {
	if d.begin() {
		b, d.err = d.json.Bool()
	}
	return b
}

// bytes reads a string that may share the line's memory. Any other value reads as its JSON text.
func (d *decoder) bytes() (text []byte) {
	switch {
	case !d.begin():
	case d.json.Next() == jx.String:
		text, d.err = d.json.StrBytes()
	default:
		text, d.err = d.json.Raw()
	}
	return text
}

// bytesInPlace reads a string that may be very long, by unescaping it over its own place in the line.
func (d *decoder) bytesInPlace() (text []byte) {
	if d.begin() {
		if text, d.err = d.json.Raw(); d.err == nil {
			text, d.err = jx.DecodeBytes(text).StrAppend(text[:0])
		}
	}
	return text
}

func (d *decoder) string() string { return string(d.bytes()) }

// numeral reads a number that Spark may have written as a string.
func (d *decoder) numeral() (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimSpace(d.string()), 10, 64)
	return n, err == nil
}

// message reads free text, such as a stack trace, and keeps its beginning.
func (d *decoder) message() string { return shortened(d.bytes()) }

func shortened(text []byte) string {
	if len(text) <= maxMessageBytes {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:maxMessageBytes]), "") + "..."
}

func (d *decoder) stringMap() (values map[string]string) {
	for key := range d.fields() {
		if values == nil {
			values = map[string]string{}
		}
		values[string(key)] = d.string()
	}
	return values
}
