package tuning

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/sparktune/sparktune/internal/job"
	"github.com/sparktune/sparktune/internal/submit"
)

func approval(home string, of job.Job) (path, digest string) {
	return filepath.Join(home, "approved", job.Digest(of.ID)), job.Digest([]any{of.Command, of.Dir})
}

// vouch notes that this machine has been given a job's command, as a team's store now has it.
func (s *Service) vouch(home string, of job.Job) {
	if path, digest := approval(home, of); s.shared() {
		// If this fails, the user is only asked again.
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = os.WriteFile(path, []byte(digest), 0o600)
	}
}

// checkApproved keeps a command that anyone with access to a team's store could have written from running unseen.
func (t *tuner) checkApproved(stored job.Job) error {
	path, digest := approval(t.home, stored)
	if approved, _ := os.ReadFile(path); !t.shared() || string(approved) == digest {
		return nil
	}
	shown := fmt.Sprintf("The command of %s comes from the team's store, and this machine has never run it:\n  cd %s\n  %s",
		stored.Name, submit.Shell([]string{stored.Dir}), submit.Shell(stored.Command))
	switch {
	case t.Approve:
		t.notifyf("running the approved command of %s in %s: %s", stored.Name, stored.Dir, submit.Shell(stored.Command))
	case t.Ask == nil || !t.Ask(shown+"\nRun it here?"):
		return skipped{fmt.Errorf("%s is skipped\n%s\nIf it is right, add --approve", stored.Name, shown)}
	}
	return nil
}
