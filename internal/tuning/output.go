package tuning

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"sync"

	"golang.org/x/term"

	"github.com/sparktune/sparktune/internal/launch"
)

// outputWatch stands between a production run and its streams, in the few cases where its outcome or
// its fallback depends on them. In all others the job gets the streams themselves.
type outputWatch struct {
	stdout, stderr io.Writer
	// held keeps a script's early rows until it is known that no second run will print them again.
	held *heldWriter
	// head keeps the start of what a job that must not be repeated printed.
	head *headWriter
	// input is how standard input stood before the run.
	input launch.Input
	// said is nil unless the run was beeline's.
	said *transcript
}

func (p *production) watchOutput() *outputWatch {
	out, errs := p.streams.Out, p.streams.Err
	watch := &outputWatch{stdout: out, stderr: errs, input: launch.InputOf(p.streams.In)}
	// A standalone master's name for a driver is in the launcher's output.
	namesDriver := p.sub.runsOnWorker() && !p.run.Unstamped
	if !namesDriver && (!p.run.Tuned() || term.IsTerminal(int(out.Fd()))) {
		return watch
	}
	// beeline prints rows as they arrive, and echoes a script's statements.
	if p.sub.sql != nil && (p.sub.sql.PrintsEarly || p.sub.conf.Engine != nil) {
		watch.held = &heldWriter{to: out}
		watch.stdout = watch.held
	}
	if p.sub.conf.ClusterMode() || !p.sub.repeatable(p.job.Traits) {
		watch.head = &headWriter{}
		watch.stdout, watch.stderr = io.MultiWriter(watch.head, watch.stdout), io.MultiWriter(watch.head, errs)
		if watch.held == nil && sameFile(out, errs) {
			watch.stderr = watch.stdout // one pipe keeps their order
		}
	}
	return watch
}

func sameFile(a, b *os.File) bool {
	infoA, _ := a.Stat()
	infoB, _ := b.Stat()
	return os.SameFile(infoA, infoB)
}

// release lets held rows go, once this run is known to be the last.
func (w *outputWatch) release() {
	if w.held != nil {
		_ = w.held.flush() // the job would not have heard of a closed output either
	}
}

func (w *outputWatch) leaked() bool { return w.held != nil && w.held.overflowed }

// showsRefusal reports whether all that was printed is the JVM refusing to start, or YARN's client refusing before the job's code.
func (w *outputWatch) showsRefusal(yarnComesFirst bool) bool {
	if w.head == nil || len(w.head.text) > maxHeadBytes {
		return false
	}
	const jvm = `\A(?:(?:Picked up |WARNING: |Invalid |The specified size |OpenJDK |Java HotSpot).*\n)*` +
		`(?:Error occurred during initialization of VM|Error: Could not create the Java Virtual Machine)`
	const yarn = `(?m)^Exception in thread "main" java.lang.IllegalArgumentException: Required (?:executor|AM) memory .* is above the max threshold`
	return regexp.MustCompile(jvm).Match(w.head.text) || yarnComesFirst && regexp.MustCompile(yarn).Match(w.head.text)
}

// showsNoContext reports whether the first thing to fail was the start of Spark itself, before which no SQL runs.
func (w *outputWatch) showsNoContext() bool {
	if w.head == nil {
		return false
	}
	_, firstError, _ := bytes.Cut(w.head.text, []byte(" ERROR "))
	return bytes.HasPrefix(firstError, []byte("SparkContext: Error initializing SparkContext"))
}

const maxHeadBytes = 16 << 10

// headWriter keeps what it is given until that passes maxHeadBytes.
type headWriter struct {
	mutex sync.Mutex
	text  []byte
}

func (h *headWriter) String() string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return string(h.text)
}

func (h *headWriter) Write(p []byte) (int, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.text) <= maxHeadBytes {
		h.text = append(h.text, p...)
	}
	return len(p), nil
}

const maxHeldBytes = 32 << 20

// heldWriter holds what it is given until it is flushed, or until that passes maxHeldBytes.
type heldWriter struct {
	to         io.Writer
	text       []byte
	overflowed bool
}

func (h *heldWriter) Write(p []byte) (int, error) {
	h.text = append(h.text, p...)
	h.overflowed = h.overflowed || len(h.text) > maxHeldBytes
	if h.overflowed {
		return len(p), h.flush()
	}
	return len(p), nil
}

func (h *heldWriter) flush() error {
	_, err := h.to.Write(h.text)
	h.text = nil
	return err
}
