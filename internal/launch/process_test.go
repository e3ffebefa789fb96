package launch

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// dawdler takes longer over each write than a relay waits for more output.
type dawdler struct{ bytes int }

func (d *dawdler) Write(p []byte) (int, error) {
	time.Sleep(2 * quietAfterExit)
	d.bytes += len(p)
	return len(p), nil
}

func TestASlowReaderGetsAllOutput(t *testing.T) {
	var reader dawdler
	process, err := Start(Spec{Path: "/bin/sh", Argv: []string{"sh", "-c", "head -c 100000 /dev/zero; exit 3"}, Stdout: &reader, OwnGroup: true})
	if err != nil {
		t.Fatal(err)
	}
	if exit := process.Wait(); exit.Code != 3 || reader.bytes != 100000 {
		t.Errorf("%+v after %d bytes", exit, reader.bytes)
	}
}

func TestWhatCannotStartIsAnError(t *testing.T) {
	if _, err := Start(Spec{Path: t.TempDir(), Argv: []string{"folder"}, Stdout: new(dawdler)}); err == nil {
		t.Error("a folder was started")
	}
}

func TestAChildThatKeepsThePipeOpenDoesNotHoldUpTheExit(t *testing.T) {
	var output strings.Builder
	process, err := Start(Spec{Path: "/bin/sh", Argv: []string{"sh", "-c", "sleep 3600 & echo $!"}, Stdout: &output})
	if err != nil {
		t.Fatal(err)
	}
	process.Wait()
	child, err := strconv.Atoi(strings.TrimSpace(output.String()))
	if err != nil || syscall.Kill(child, syscall.SIGKILL) != nil {
		t.Errorf("the child %q did not outlive the wait", &output)
	}
}
