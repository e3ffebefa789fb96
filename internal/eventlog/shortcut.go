package eventlog

import "bytes"

// quickTaskEnd decodes a task's end without its "Accumulables", which are most of a large log and
// repeat "Task Metrics". It declines any line that is not laid out as Spark writes it.
//
// In well-formed JSON the cut is exact. Both marks hold a bare quote before a letter, so neither can
// match inside a string. The first closing bracket cannot be past the array's own, and if it closes
// an inner array, what is left is unbalanced and fails to decode.
func (p *parser) quickTaskEnd(line []byte) (event, bool) {
	if !bytes.HasPrefix(line, []byte(`{"Event":"SparkListenerTaskEnd",`)) {
		return nil, false
	}
	head, rest, _ := bytes.Cut(line, []byte(`,"Accumulables":[`))
	_, tail, _ := bytes.Cut(rest, []byte(`]`))
	if !bytes.HasPrefix(tail, []byte(`},"Task `)) {
		return nil, false
	}
	p.shortened = append(append(p.shortened[:0], head...), tail...)
	p.reset(p.shortened)
	end := taskEnd{p.task()}
	return end, p.finish()
}
