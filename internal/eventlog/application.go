package eventlog

import (
	"cmp"
	"maps"
)

// logStart opens a log. Databricks writes one, with more in it, at the top of each part.
type logStart struct {
	version string
	// context names the SparkContext, and is empty outside Databricks.
	context  string
	rollover int
}

func (d *decoder) logStart() (e logStart) {
	for key := range d.fields() {
		switch string(key) {
		case "Spark Version":
			e.version = d.string()
		case "SparkContext Id":
			e.context = d.string()
		case "Rollover Number":
			e.rollover = d.int()
		}
	}
	return e
}

func (e logStart) apply(b *builder) {
	b.summary.SparkVersion = cmp.Or(b.summary.SparkVersion, e.version)
}

type environment struct {
	properties   map[string]string
	command, dir string
	maxContainer int64
}

func (d *decoder) environment() (e environment) {
	for key := range d.fields() {
		switch string(key) {
		case "Spark Properties":
			e.properties = d.stringMap()
		case "Hadoop Properties":
			for range d.field("yarn.scheduler.maximum-allocation-mb") {
				e.maxContainer, _ = d.numeral()
			}
		case "System Properties":
			for name := range d.fields() {
				switch string(name) {
				case "sun.java.command":
					e.command = d.string()
				case "user.dir":
					e.dir = d.string()
				}
			}
		}
	}
	return e
}

// apply merges, because Spark repeats the event when a jar or file is added, and vendors repeat parts of it.
func (e environment) apply(b *builder) {
	maps.Copy(b.summary.Properties, e.properties)
	b.summary.MaxContainerMiB = cmp.Or(b.summary.MaxContainerMiB, e.maxContainer)
	b.summary.Command = cmp.Or(b.summary.Command, e.command)
	b.summary.Dir = cmp.Or(b.summary.Dir, e.dir)
}

type applicationStart struct {
	id, attempt, name string
	time              int64
}

func (d *decoder) applicationStart() (e applicationStart) {
	for key := range d.fields() {
		switch string(key) {
		case "App ID":
			e.id = d.string()
		case "App Attempt ID":
			e.attempt = d.string()
		case "App Name":
			e.name = d.string()
		case "Timestamp":
			e.time = d.int64()
		}
	}
	return e
}

func (e applicationStart) apply(b *builder) {
	s := &b.summary
	if b.started && (e.id != s.AppID || e.attempt != s.Attempt) {
		b.mixed = true
		return
	}
	s.AppID, s.Attempt, s.Name, s.Start = e.id, e.attempt, e.name, e.time
	b.started = true
	b.sawTime(e.time)
}

type applicationEnd struct {
	time     int64
	exitCode int
}

func (d *decoder) applicationEnd() (e applicationEnd) {
	for key := range d.fields() {
		switch string(key) {
		case "Timestamp":
			e.time = d.int64()
		case "ExitCode":
			e.exitCode = d.int()
		}
	}
	return e
}

func (e applicationEnd) apply(b *builder) {
	s := &b.summary
	s.Ended, s.End, s.ExitCode = true, e.time, e.exitCode
	b.sawTime(e.time)
}

// streamingEvent is any event of Structured Streaming.
type streamingEvent struct{}

func (streamingEvent) apply(b *builder) { b.summary.Streaming = true }
