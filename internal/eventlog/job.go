package eventlog

import (
	"cmp"
	"strings"
)

// owner is what a stage inherits from its job.
type owner struct {
	query int64
	saves bool
}

type jobStart struct {
	job              Job
	saves, streaming bool
}

func (d *decoder) jobStart() jobStart {
	e := jobStart{job: Job{Query: NoQuery}}
	for key := range d.fields() {
		switch string(key) {
		case "Job ID":
			e.job.ID = d.int()
		case "Submission Time":
			e.job.Submitted = d.int64()
		case "Stage IDs":
			e.job.Stages = d.ints()
		case "Properties":
			d.jobProperties(&e)
		}
	}
	return e
}

func (d *decoder) jobProperties(e *jobStart) {
	for key := range d.fields() {
		switch string(key) {
		case "spark.sql.execution.id":
			if id, ok := d.numeral(); ok {
				e.job.Query = id
			}
		case "spark.rdd.scope":
			e.saves = isSave(scopeName(d.bytes()))
		case "spark.streaming.internal.batchTime", "sql.streaming.queryId":
			e.streaming = true
		}
	}
}

// isSave recognises an RDD save action by its scope or its call site.
func isSave(name string) bool {
	return hasAnyPrefix(name, "saveAs", "runJob at SparkHadoopWriter") && !strings.HasPrefix(name, "saveAsTable")
}

func (e jobStart) apply(b *builder) {
	b.sawTime(e.job.Submitted)
	b.jobs[e.job.ID] = &e.job
	for _, stage := range e.job.Stages {
		b.owners[stage] = owner{e.job.Query, e.saves}
	}
	if e.streaming {
		b.summary.Streaming = true
	}
}

type jobEnd struct {
	id      int
	time    int64
	failure string
}

func (d *decoder) jobEnd() (e jobEnd) {
	for key := range d.fields() {
		switch string(key) {
		case "Job ID":
			e.id = d.int()
		case "Completion Time":
			e.time = d.int64()
		case "Job Result":
			e.failure = d.jobFailure()
		}
	}
	return e
}

func (d *decoder) jobFailure() string {
	var result, message string
	for key := range d.fields() {
		switch string(key) {
		case "Result":
			result = d.string()
		case "Exception":
			for range d.field("Message") {
				message = d.message()
			}
		}
	}
	if result == "JobSucceeded" {
		return ""
	}
	return cmp.Or(message, result)
}

func (e jobEnd) apply(b *builder) {
	b.sawTime(e.time)
	job := b.jobs[e.id]
	if job == nil {
		job = &Job{ID: e.id, Query: NoQuery}
		b.jobs[e.id] = job
	}
	job.Completed, job.Failure = e.time, e.failure
}
