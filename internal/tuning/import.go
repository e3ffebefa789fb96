package tuning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sparktune/sparktune/internal/eventlog"
	"github.com/sparktune/sparktune/internal/ingest"
	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/logsource"
	"github.com/sparktune/sparktune/internal/remote"
	"github.com/sparktune/sparktune/internal/secret"
	"github.com/sparktune/sparktune/internal/store"
)

const (
	// abandonedAfter is how long a log in progress must lie unchanged before its driver is taken for dead.
	abandonedAfter = 24 * time.Hour
	// maxBatch is the most logs in one transaction, and so the most that a killed worker has to read again.
	maxBatch = 32
)

// DefaultImportWorkers exceeds the cores because a worker often waits, for a server or for the store.
func DefaultImportWorkers() int { return min(max(2*runtime.GOMAXPROCS(0), 4), 16) }

// ImportRequest asks for past runs to be recorded from their logs.
type ImportRequest struct {
	Sources []string
	Window  logsource.Window
	Workers int
	// Recursive searches the folders inside each source too.
	Recursive bool
	// Again reads the logs that were read before too, which brings back runs that have been deleted.
	Again bool
	// ByName groups runs by their application's name, where they have one of their own.
	ByName bool
	// Progress hears how many of a source's new logs have been dealt with.
	Progress func(source string, done, total int)
	// Problem hears about each log or source that is passed over, or damaged. Neither is called twice at once.
	Problem func(message string)
}

// ImportResult counts what one pass over the sources did.
type ImportResult struct {
	store.Imports
	// Read counts the logs that this pass read, and Unchanged those that another had.
	Read, Unchanged int
	InProgress      int
	// OutsideWindow counts the runs that were read and then left out for their time.
	OutsideWindow int
	NotLogs       int
	// Failed counts the logs and the sources that could not be read. The next pass tries them again.
	Failed int
}

// importer is one use of Import.
type importer struct {
	*Service
	ImportRequest
	db     *store.Store
	masker *secret.Masker

	// mutex guards the rest, and the request's callbacks.
	mutex       sync.Mutex
	result      ImportResult
	done, total int
}

// pendingLog is a log that has to be read.
type pendingLog struct {
	logsource.Log
	record store.Log
}

// OpenLogs lists the logs at a path or a URL.
func (s *Service) OpenLogs(ctx context.Context, location string, wanted logsource.Selection) (*logsource.Source, error) {
	return logsource.Open(ctx, location, remote.Site{Dir: s.Dir, Getenv: s.Getenv}, wanted)
}

// Import records the runs in the sources that are not recorded yet. It fails only if the store
// does, or ctx ends; what was recorded until then stands.
func (s *Service) Import(ctx context.Context, request ImportRequest) (ImportResult, error) {
	im := &importer{Service: s, ImportRequest: request, masker: secret.NewMasker(s.Environ, request.Sources)}
	err := s.withStore(ctx, func(db *store.Store, _ string) error {
		fleet, err := db.Fleet(ctx)
		if err != nil {
			return err
		}
		im.db = db
		if oldest := fleet.Oldest(s.Now()); im.Window.Since.Before(oldest) {
			im.Window.Since = oldest
		}
		for _, location := range request.Sources {
			source, err := s.OpenLogs(ctx, location, logsource.Selection{Window: im.Window, Recursive: im.Recursive})
			if err != nil {
				if ctx.Err() != nil {
					return err
				}
				im.passOver(err)
				continue
			}
			err = im.importSource(ctx, source)
			source.Close()
			if err != nil {
				return err
			}
		}
		return s.pruneRuns(ctx, db)
	})
	return im.result, err
}

// importSource first reads the logs that no other process has claimed, and then those whose
// claimant has not finished: it may be dead, and reading a log twice does no harm.
func (im *importer) importSource(ctx context.Context, source *logsource.Source) error {
	if len(source.Logs) == 0 {
		message := source.Location + " holds no logs" + im.Window.String()
		if !im.Recursive {
			message += "; import --recursive searches the folders inside it too"
		}
		im.Problem(im.masker.Text(message))
	}
	sourceID := job.Digest(source.Location)
	if im.Again {
		if err := im.db.ForgetLogs(ctx, sourceID); err != nil {
			return err
		}
	}
	var finished []pendingLog
	for _, log := range source.Logs {
		if log.InProgress && im.Now().Sub(log.Modified) < abandonedAfter {
			im.result.InProgress++
			continue
		}
		version := job.Digest([]any{log.Size, log.Modified.UnixNano(), log.InProgress})
		finished = append(finished, pendingLog{log, store.Log{Source: sourceID, ID: job.Digest(log.Name), Version: version}})
	}
	pending, err := im.unread(ctx, sourceID, finished)
	if err != nil || len(pending) == 0 {
		return err
	}

	im.done, im.total = 0, len(pending)
	im.Progress(source.Location, 0, im.total)
	var claimedByOthers []pendingLog
	err = im.inBatches(ctx, pending, func(ctx context.Context, batch []pendingLog) error {
		mine, others, err := im.claim(ctx, batch)
		if err != nil {
			return err
		}
		im.locked(func() { claimedByOthers = append(claimedByOthers, others...) })
		return im.importBatch(ctx, source, mine)
	})
	if err != nil || len(claimedByOthers) == 0 {
		return err
	}
	if pending, err = im.unread(ctx, sourceID, claimedByOthers); err != nil {
		return err
	}
	im.done = im.total - len(pending)
	return im.inBatches(ctx, pending, func(ctx context.Context, batch []pendingLog) error { return im.importBatch(ctx, source, batch) })
}

// unread drops and counts the logs that have been read as they are now, unless a run that was then left out is now wanted.
func (im *importer) unread(ctx context.Context, sourceID string, logs []pendingLog) ([]pendingLog, error) {
	known, err := im.db.Logs(ctx, sourceID)
	unread := slices.DeleteFunc(logs, func(log pendingLog) bool {
		record := known[log.record.ID]
		return record.Version == log.record.Version && !record.Read.IsZero() &&
			(record.LeftFirst.IsZero() || !im.Window.Overlaps(record.LeftFirst, record.LeftLast))
	})
	im.result.Unchanged += len(logs) - len(unread)
	return unread, err
}

func (im *importer) inBatches(ctx context.Context, logs []pendingLog, work func(context.Context, []pendingLog) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(im.Workers)
	// Several batches for each worker keep all of them busy to the end.
	for batch := range slices.Chunk(logs, min(len(logs)/(8*im.Workers)+1, maxBatch)) {
		if groupCtx.Err() == nil {
			group.Go(func() error { return work(groupCtx, batch) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (im *importer) claim(ctx context.Context, batch []pendingLog) (mine, others []pendingLog, err error) {
	records := make([]store.Log, len(batch))
	for i, log := range batch {
		records[i] = log.record
	}
	first, err := im.db.ClaimLogs(ctx, records)
	for i, log := range batch {
		if first[i] {
			mine = append(mine, log)
		} else {
			others = append(others, log)
		}
	}
	return mine, others, err
}

func (im *importer) importBatch(ctx context.Context, source *logsource.Source, batch []pendingLog) error {
	var records []store.Log
	var sightings []store.Sighting
	outside := 0
	for _, log := range batch {
		found, err := im.read(ctx, source, log.Log)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		im.locked(func() {
			im.done++
			im.Progress(source.Location, im.done, im.total)
		})
		if err != nil {
			im.passOver(skipping{source.Locate(log.Log), log.Name, err})
			continue
		}
		wanted := im.inWindow(found, &log.record)
		log.record.Read = im.Now()
		records = append(records, log.record)
		sightings = append(sightings, wanted...)
		outside = outside + len(found) - len(wanted)
	}
	if len(records) == 0 {
		return nil
	}
	reviewed := map[string]*ledger{} // by run, since a transaction may be tried again
	counts, err := im.db.Import(ctx, records, sightings, func(tx *store.Store, run job.Run) (err error) {
		reviewed[run.ID], err = im.change(ctx, tx, run.JobID, func(l *ledger) error { return l.review(ctx, run) })
		return err
	})
	if err == nil {
		im.locked(func() {
			for _, id := range slices.Sorted(maps.Keys(reviewed)) {
				im.tell(reviewed[id])
			}
			im.result.Add(counts)
			im.result.Read += len(records)
			im.result.OutsideWindow += outside
		})
	}
	return err
}

// inWindow returns the runs that are wanted, and notes the others in their log's record.
func (im *importer) inWindow(sightings []store.Sighting, record *store.Log) (wanted []store.Sighting) {
	for _, seen := range sightings {
		started := seen.Run.Started
		if im.Window.Overlaps(started, started) {
			wanted = append(wanted, seen)
			continue
		}
		if record.LeftFirst.IsZero() || started.Before(record.LeftFirst) {
			record.LeftFirst = started
		}
		if started.After(record.LeftLast) {
			record.LeftLast = started
		}
	}
	return wanted
}

func (im *importer) read(ctx context.Context, source *logsource.Source, log logsource.Log) (sightings []store.Sighting, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	summaries, err := source.Read(ctx, log)
	for _, summary := range summaries {
		if summary.Interrupted {
			return nil, errors.New(summary.Damage[len(summary.Damage)-1])
		}
		seen, err := ingest.Sight(summary, source.Locate(log), im.Environ, im.Now())
		if err != nil && len(summaries) == 1 {
			return nil, err
		}
		if err != nil {
			continue // An archive can hold an attempt that never began.
		}
		if im.ByName {
			seen = seen.ByName()
		}
		sightings = append(sightings, seen)
		if len(summary.Damage) > 0 {
			message := fmt.Sprintf("%s is damaged, so its run is partial: %s", source.Locate(log), summary.Damage[0])
			im.locked(func() { im.Problem(im.masker.Text(message)) })
		}
	}
	return sightings, err
}

// skipping is the fault in one log, without the short name that its reader may have put first.
type skipping struct {
	location, name string
	error
}

func (s skipping) Error() string {
	return "skipping " + s.location + ": " + strings.Replace(s.error.Error(), s.name+" is ", "it is ", 1)
}

func (s skipping) Unwrap() error { return s.error }

func (im *importer) passOver(err error) {
	im.locked(func() {
		if errors.Is(err, eventlog.ErrNotLog) || errors.Is(err, ingest.ErrNoRun) {
			im.result.NotLogs++
		} else {
			im.result.Failed++
		}
		im.Problem(im.masker.Text(err.Error()))
	})
}

func (im *importer) locked(work func()) {
	im.mutex.Lock()
	defer im.mutex.Unlock()
	work()
}
