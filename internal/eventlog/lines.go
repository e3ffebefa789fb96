package eventlog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
)

const (
	// batchBytes is small enough for a batch to stay in the processor's cache between reading and decoding.
	batchBytes = 512 << 10
	// headBytes is the step in which a log is read when only its first events are wanted.
	headBytes = 16 << 10
	// maxPending bounds memory; one goroutine cannot feed more decoders than this anyway.
	maxPending = 8

	byteOrderMark = "\xef\xbb\xbf"
)

var errNotJSON = errors.New("the text is not JSON")

// splitter cuts a stream into runs of whole lines.
type splitter struct {
	in   io.Reader
	step int
	// rest is the beginning of a line that the last run had no room for.
	rest []byte
	// long is the one buffer for lines that outgrow a batch's own.
	long []byte
	// err is why the stream ended: io.EOF if it was whole.
	err error
}

// next overwrites text with about step bytes of lines. Only the stream's last line may lack its newline.
// If text is too small, the result is in the splitter's memory instead, and valid until the next call.
func (s *splitter) next(text []byte) []byte {
	text = append(text[:0], s.rest...)
	s.rest = s.rest[:0]
	for {
		searched := len(text)
		text = s.fill(text)
		if s.err != nil {
			return text
		}
		if i := lastNewline(text[searched:]); i >= 0 {
			end := searched + i + 1
			s.rest = append(s.rest, text[end:]...)
			return text[:end]
		}
		if line := trimLine(text); len(line) > 0 && line[0] != '{' && len(text) >= batchBytes {
			s.err = errNotJSON
			return text[:0]
		}
		if len(text) > maxLineBytes {
			s.err = errLongLine
			return text[:0]
		}
	}
}

// lastNewline searches forwards within each stretch, which is many times faster on long lines.
func lastNewline(text []byte) int {
	const stretch = 2 << 10
	for end := len(text); end > 0; end -= stretch {
		if bytes.IndexByte(text[max(end-stretch, 0):end], '\n') >= 0 {
			return bytes.LastIndexByte(text[:end], '\n')
		}
	}
	return -1
}

// fill appends step bytes, or fewer at the end of the stream.
func (s *splitter) fill(text []byte) []byte {
	end := len(text) + s.step
	if end > cap(text) {
		if end > cap(s.long) {
			// Pages cost nothing until they are written, so few large steps take the least memory.
			s.long = make([]byte, 0, min(16*end, maxLineBytes+2*batchBytes))
		}
		text = append(s.long[:0], text...)
	}
	for len(text) < end && s.err == nil {
		var n int
		n, s.err = s.in.Read(text[len(text):end])
		text = text[:len(text)+n]
	}
	return text
}

func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
}

// batch is a run of lines and what they decode to.
type batch struct {
	buffer  []byte
	text    []byte
	parser  parser
	entries []entry
	// lines counts newlines.
	lines   int
	decoded sync.WaitGroup
	// panicked carries a panic to the caller's goroutine, the only place where the caller can recover.
	panicked any
}

// entry is a line that is not blank. Its number counts from the start of the batch.
type entry struct {
	line  int
	event event
}

var batches sync.Pool

func newBatch() *batch {
	if b, ok := batches.Get().(*batch); ok {
		return b
	}
	return &batch{buffer: make([]byte, 0, 2*batchBytes)}
}

func (b *batch) decode() {
	b.entries, b.lines = b.entries[:0], 0
	for line := range bytes.Lines(b.text) {
		number, whole := b.lines+1, line[len(line)-1] == '\n'
		if whole {
			b.lines++
		}
		if line = trimLine(line); len(line) == 0 {
			continue
		}
		event, ok := b.parser.parse(line)
		if !ok {
			event = badLine{cut: !whole}
		}
		b.entries = append(b.entries, entry{number, event})
	}
}

func decodeEach(work <-chan *batch) {
	for b := range work {
		func() {
			defer b.decoded.Done()
			defer func() { b.panicked = recover() }()
			b.decode()
		}()
	}
}

func (b *batch) oversized() bool { return cap(b.text) > cap(b.buffer) }

func (b *batch) release() {
	b.decoded.Wait()
	clear(b.entries)
	// The stencils stay, but nothing that may hold a long line.
	b.text, b.parser.decoder, b.parser.shortened, b.panicked = nil, decoder{}, nil, nil
	batches.Put(b)
}

// pace says how far scan reads ahead of its visitor.
type pace struct{ step, pending int }

func wholeLog() pace { return pace{batchBytes, min(2*runtime.GOMAXPROCS(0), maxPending)} }
func headOnly() pace { return pace{headBytes, 1} }

// scan decodes lines on several goroutines and visits them in order, on the caller's, until visit
// returns false. If the stream breaks, it returns the number of the line where it did.
func scan(ctx context.Context, in io.Reader, pace pace, visit func(line int, e event) bool) (int, error) {
	lines := splitter{in: in, step: pace.step}
	var pending []*batch
	// Decoders last for the whole stream: a deep plan would make each new goroutine grow its stack again.
	work, decoders := make(chan *batch, pace.pending), 0
	defer func() {
		close(work)
		for _, b := range pending {
			b.release()
		}
	}()

	visited := 0
	for lines.err == nil {
		if err := ctx.Err(); err != nil {
			return visited + 1, err
		}
		newest := newBatch()
		newest.text = lines.next(newest.buffer)
		pending = append(pending, newest)
		keep := pace.pending - 1
		if lines.err != nil || newest.oversized() {
			keep = 0
		}
		if keep == 0 {
			newest.decode()
		} else {
			if decoders < min(runtime.GOMAXPROCS(0), pace.pending) {
				decoders++
				go decodeEach(work)
			}
			newest.decoded.Add(1)
			work <- newest
		}

		for len(pending) > keep {
			oldest := pending[0]
			if oldest.decoded.Wait(); oldest.panicked != nil {
				panic(oldest.panicked)
			}
			for _, e := range oldest.entries {
				if !visit(visited+e.line, e.event) {
					return 0, nil
				}
			}
			visited += oldest.lines
			oldest.release()
			pending[0], pending = nil, pending[1:]
		}
	}
	if lines.err == io.EOF { //nolint:errorlint // Readers return it bare.
		return 0, nil
	}
	return visited + 1, lines.err
}
