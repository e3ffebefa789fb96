package diagnose

import (
	"math"
	"strconv"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/sparkconf"
)

func finding(rule string, stage *eventlog.Stage, savesSeconds float64, evidence string) Finding {
	return Finding{Finding: job.Finding{Rule: rule, Evidence: evidence, SavesSeconds: max(savesSeconds, 0)}, Stage: stage}
}

// advise completes a finding with words, and with settings as pairs of key and value.
func (f Finding) advise(advice string, pairs ...string) Finding {
	f.Advice, f.Settings = advice, sparkconf.Settings{}
	for i := 0; i < len(pairs); i += 2 {
		f.Settings[pairs[i]] = pairs[i+1]
	}
	return f
}

func count(number float64) string { return strconv.Itoa(int(number)) }

// sizeAbove is a round size that is at least bytes: whole MiB, with two significant binary digits.
func sizeAbove(bytes float64) string {
	mib := max(bytes/sparkconf.MiB, 1)
	step := max(math.Exp2(math.Floor(math.Log2(mib))-2), 1)
	return sparkconf.FormatSize(int64(math.Ceil(mib/step)*step) * sparkconf.MiB)
}

// wholeWaves rounds a number of tasks up until it fills the slots evenly.
func (d *Diagnosis) wholeWaves(tasks float64) float64 {
	return max(math.Ceil(tasks/d.layout.Slots), 1) * d.layout.Slots
}
