package eventlog

import (
	"bytes"
	"strings"
)

// event is a decoded line. It shares no memory with the line.
type event interface {
	apply(*builder)
}

// sqlEvent begins the name of each of Spark SQL's events.
const sqlEvent = "org.apache.spark.sql.execution.ui."

// badLine stands for a line that is not a JSON object with an event's name.
type badLine struct {
	// cut is set when the file ends inside it.
	cut bool
}

// foreignEvent is well formed but not Spark's. Vendors add such events, but they alone make no log.
type foreignEvent struct{}

// unusedEvent is one of Spark's that adds nothing to a Summary.
type unusedEvent struct{}

func (badLine) apply(*builder)      {}
func (foreignEvent) apply(*builder) {}
func (unusedEvent) apply(*builder)  {}

// parser turns lines into events. It keeps nothing between lines that could change a result.
type parser struct {
	decoder
	shortened    []byte
	starts, ends stencil
}

// parse may overwrite the line.
func (p *parser) parse(line []byte) (event, bool) {
	if task, ok := p.quickTaskEnd(line); ok {
		return task, true
	}
	if bytes.HasPrefix(line, []byte(`{"Event":"SparkListenerTaskStart",`)) {
		start, ok := p.starts.read(&p.decoder, line)
		return taskStart{start}, ok
	}
	return p.parseInFull(withoutUnusedMetrics(withoutPlanText(line)))
}

func (p *parser) parseInFull(line []byte) (event, bool) {
	name := p.eventName(line)
	if len(name) == 0 {
		return nil, false
	}
	p.reset(line)
	e := p.event(name)
	return e, p.finish()
}

// eventName is quick when the name comes first, as Spark writes it.
func (d *decoder) eventName(line []byte) []byte {
	if rest, ok := bytes.CutPrefix(line, []byte(`{"Event":"`)); ok {
		if name, _, ok := bytes.Cut(rest, []byte(`"`)); ok && bytes.IndexByte(name, '\\') < 0 {
			return name
		}
	}
	d.reset(line)
	for range d.field("Event") {
		return d.bytes()
	}
	return nil
}

func (d *decoder) event(name []byte) event {
	switch string(name) {
	case "SparkListenerTaskStart":
		return taskStart{d.task()}
	case "SparkListenerTaskEnd":
		return taskEnd{d.task()}
	case "SparkListenerStageSubmitted", "SparkListenerStageCompleted":
		return d.stageEvent()
	case "SparkListenerJobStart":
		return d.jobStart()
	case "SparkListenerJobEnd":
		return d.jobEnd()
	case "SparkListenerExecutorAdded":
		return executorAdded(d.executorChange())
	case "SparkListenerExecutorRemoved":
		return executorRemoved(d.executorChange())
	case "SparkListenerBlockManagerAdded":
		return blockManagerAdded(d.executorChange())
	case "SparkListenerStageExecutorMetrics":
		return executorMeasured(d.executorChange())
	case "SparkListenerLogStart", "DBCEventLoggingListenerMetadata":
		return d.logStart()
	case "SparkListenerEnvironmentUpdate":
		return d.environment()
	case "SparkListenerApplicationStart":
		return d.applicationStart()
	case "SparkListenerApplicationEnd":
		return d.applicationEnd()
	case sqlEvent + "SparkListenerSQLExecutionStart":
		return d.queryStart()
	case sqlEvent + "SparkListenerSQLAdaptiveExecutionUpdate":
		return d.planUpdate()
	case sqlEvent + "SparkListenerDriverAccumUpdates":
		return d.driverMetrics()
	case sqlEvent + "SparkListenerSQLExecutionEnd":
		return d.queryEnd()
	}

	d.err = d.json.Skip()
	switch name := string(name); {
	case strings.HasPrefix(name, "org.apache.spark.sql.streaming."):
		return streamingEvent{}
	case hasAnyPrefix(name, "SparkListener", "org.apache.spark."):
		return unusedEvent{}
	}
	return foreignEvent{}
}
