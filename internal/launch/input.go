package launch

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Input is how a standard input stands. Looking takes nothing from it.
type Input struct {
	// Waiting is the bytes that are ready to be read, from a pipe or a file.
	Waiting int

	file   *os.File
	offset int64
	isPipe bool
	// closed is set for a pipe to which nothing more can come.
	closed bool
}

// InputOf looks at a standard input. A terminal or /dev/null has nothing waiting.
func InputOf(file *os.File) Input {
	input := Input{file: file}
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeDevice != 0 {
		return input
	}
	input.Waiting, _ = unix.IoctlGetInt(int(file.Fd()), bytesWaiting)
	if input.offset, err = file.Seek(0, io.SeekCurrent); err != nil {
		state := []unix.PollFd{{Fd: int32(file.Fd())}}
		_, _ = unix.Poll(state, 0)
		input.isPipe, input.closed = true, state[0].Revents&unix.POLLHUP != 0
	}
	return input
}

// Restore puts a file back where it stood, and reports whether the input is again as it was.
// A pipe is only if nothing about it has changed, and its writer cannot have topped it up.
func (i Input) Restore() bool {
	if i.isPipe {
		return InputOf(i.file) == i && (i.closed || i.Waiting == 0)
	}
	_, _ = i.file.Seek(i.offset, io.SeekStart) // a terminal has nothing to go back to
	return true
}
