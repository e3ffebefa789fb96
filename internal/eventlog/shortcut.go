package eventlog

import "bytes"

// quickTaskEnd decodes a task's end without its "Accumulables", which are most of a large log and
// repeat "Task Metrics". It declines any line that is not laid out as Spark writes it.
//
// The marks hold a bare quote before a letter, so they cannot match inside a string. If they match
// at the wrong depth, what is left is unbalanced and fails to decode.
func (p *parser) quickTaskEnd(line []byte) (event, bool) {
	if !bytes.HasPrefix(line, []byte(`{"Event":"SparkListenerTaskEnd",`)) {
		return nil, false
	}
	head, rest, _ := bytes.Cut(line, []byte(`,"Accumulables":[`))
	end := bytes.Index(rest, []byte(`]},"Task `))
	if end < 0 {
		return nil, false
	}
	p.shortened = append(append(p.shortened[:0], head...), rest[end+1:]...)
	p.reset(p.shortened)
	t := p.task()
	// A field that is missing may have come after the accumulables.
	return taskEnd{t}, p.finish() && t.launch != 0 && t.finish != 0 && t.executor != "" && t.host != ""
}
