package eventlog

import "bytes"

// omission is a stretch of a task's end event that no Summary needs.
//
// In well-formed JSON the cut is exact. The marks hold a bare quote before a letter, so they cannot
// match inside a string. The first closing bracket cannot be past the stretch's own, and if it
// closes something inside, what is left is unbalanced and fails to decode.
type omission struct {
	// The stretch runs from opening up to closing, which must begin at the first bracket of its kind.
	opening, closing string
	// keepFirst spares the number after opening.
	keepFirst bool
}

// omissions are in the order that Spark writes them. Together they are most of a large log.
var omissions = [...]omission{
	{opening: `"Accumulables":[`, closing: `]},"Task `},
	{opening: `"Task Executor Metrics":{"JVMHeapMemory":`, closing: `},"Task `, keepFirst: true},
	{opening: `"Push Based Shuffle":{`, closing: `}},"Shuffle `},
}

// quickTaskEnd decodes a task's end without reading the omissions. If it declines, the line may still be good.
func (p *parser) quickTaskEnd(line []byte) (event, bool) {
	if !bytes.HasPrefix(line, []byte(`{"Event":"SparkListenerTaskEnd",`)) {
		return nil, false
	}
	p.shortened = p.shortened[:0]
	for _, o := range omissions {
		if from, to, ok := o.find(line); ok {
			p.shortened, line = append(p.shortened, line[:from]...), line[to:]
		}
	}
	p.shortened = append(p.shortened, line...)
	end, ok := p.ends.read(&p.decoder, p.shortened)
	return taskEnd{end}, ok
}

func (o omission) find(line []byte) (from, to int, ok bool) {
	// Searching for the quote would stop at every key.
	if from = bytes.Index(line, []byte(o.opening[1:])); from < 2 || string(line[from-2:from]) != `,"` {
		return 0, 0, false
	}
	from += len(o.opening) - 1
	if o.keepFirst {
		for from < len(line) && '0' <= line[from] && line[from] <= '9' {
			from++
		}
		if !bytes.HasPrefix(line[from:], []byte(",")) {
			return 0, 0, false
		}
	}
	length := bytes.IndexByte(line[from:], o.closing[0])
	return from, from + length, length >= 0 && bytes.HasPrefix(line[from+length:], []byte(o.closing))
}

// withoutPlanText empties the plan's printed form in an adaptive update, which no Summary needs and
// is most of the line. It overwrites the line. Any other line is returned as it is.
func withoutPlanText(line []byte) []byte {
	const opening = `,"physicalPlanDescription":"`
	rest, isUpdate := bytes.CutPrefix(line, []byte(`{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate","executionId":`))
	_, digits := leadingNumber(rest)
	if !isUpdate || !bytes.HasPrefix(rest[digits:], []byte(opening)) {
		return line
	}
	start := len(line) - len(rest) + digits + len(opening)
	for end := start; ; end++ {
		next := bytes.IndexByte(line[end:], '"')
		if next < 0 {
			return line
		}
		end += next
		if backslashes := end - len(bytes.TrimRight(line[:end], `\`)); backslashes%2 == 0 {
			copy(line[end-start:], line[:start])
			return line[end-start:]
		}
	}
}
