package submit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileError is a fault in a file that a command names, as opposed to one in the command itself.
type FileError struct{ error }

func (e FileError) Unwrap() error { return e.error }

// Unreadable explains an error of the file system's.
func Unreadable(path string, err error) error {
	return fmt.Errorf("cannot read %s: %w; check the path", path, cmp.Or(errors.Unwrap(err), err))
}

// ReadFile reads a file that a command names. It refuses pipes and devices, whose content would
// be gone by the time that Spark came to read it.
func ReadFile(path string) (data []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		err = Unreadable(path, err)
	case !info.Mode().IsRegular() || path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/"):
		err = fmt.Errorf("%s is not a regular file, so it cannot be read twice; save it to one", path)
	case info.Size() > MaxFileSize:
		err = fmt.Errorf("%s is larger than the limit of %d MiB; split it", path, MaxFileSize>>20)
	default:
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, FileError{err}
	}
	return data, nil
}

// ReadText reads a file as UTF-8, or in the encoding that its byte-order mark names.
func ReadText(path string) (string, error) {
	data, err := ReadFile(path)
	return strings.ToValidUTF8(Decode(data), "\ufffd"), err
}

// Decode drops a byte-order mark, and turns UTF-16 into UTF-8. Other bytes stay as they are, so that they can be written back.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // What is not UTF-16 after all becomes U+FFFD.
	return string(text)
}

// ByteOrderMark is what some editors put at the start of a file in UTF-8.
const ByteOrderMark = "\ufeff"

// isUTF16 goes by the byte-order mark.
func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
