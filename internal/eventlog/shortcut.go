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
	rest, isUpdate := bytes.CutPrefix(line, []byte(`{"Event":"`+sqlEvent+`SparkListenerSQLAdaptiveExecutionUpdate","executionId":`))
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

// withoutUnusedMetrics drops the metrics of a plan that no Summary needs, which are most of its nodes' text. It keeps each
// node's first, which names the node. It overwrites the line. Any line without a plan is returned as it is.
func withoutUnusedMetrics(line []byte) []byte {
	const key, opening = `,"metrics":`, `[{"name":"`
	if !bytes.HasPrefix(line, []byte(`{"Event":"`+sqlEvent)) {
		return line
	}
	// line[:kept] is done with, and line[from:at] is yet to be moved behind it.
	kept, from, at := 0, 0, 0
	for {
		next := bytes.Index(line[at:], []byte(opening))
		if next < 0 {
			return append(line[:kept], line[from:]...)
		}
		isList := bytes.HasSuffix(line[at:at+next], []byte(key))
		at += next + 1
		_, length := leadingMetric(line[at:])
		for at += length; isList && length > 0 && at < len(line) && line[at] == ','; {
			var name []byte
			name, length = leadingMetric(line[at+1:])
			if length > 0 && metricKindOf(name) == unusedMetric {
				kept += copy(line[kept:], line[from:at])
				from = at + 1 + length
			}
			at += 1 + length
		}
	}
}

// leadingMetric reads a metric exactly as Spark writes it. The length is zero for anything else.
func leadingMetric(text []byte) (name []byte, length int) {
	const beforeName, beforeID, beforeType, closing = `{"name":"`, `","accumulatorId":`, `,"metricType":"`, `"}`
	if !bytes.HasPrefix(text, []byte(beforeName)) {
		return nil, 0
	}
	rest := text[len(beforeName):]
	name = rest[:max(bytes.IndexByte(rest, '"'), 0)]
	if rest = rest[len(name):]; !bytes.HasPrefix(rest, []byte(beforeID)) || bytes.IndexByte(name, '\\') >= 0 {
		return nil, 0
	}
	_, digits := leadingNumber(rest[len(beforeID):])
	if rest = rest[len(beforeID)+digits:]; digits == 0 || !bytes.HasPrefix(rest, []byte(beforeType)) {
		return nil, 0
	}
	rest = rest[len(beforeType):]
	end := bytes.IndexByte(rest, '"')
	if end < 1 || rest[end-1] == '\\' || !bytes.HasPrefix(rest[end:], []byte(closing)) {
		return nil, 0
	}
	return name, len(text) - len(rest) + end + len(closing)
}
