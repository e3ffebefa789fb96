package eventlog

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
)

const inProgress = ".inprogress"

// source is where a log's files are: the caller's file system, or an archive in it.
type source struct {
	fsys fs.FS
	// archive is the name of the archive that fsys is the inside of, if it is one.
	archive   string
	allowance *allowance
	// sniffed is a file that was opened to learn its kind. The next open takes it, so that a pipe
	// can be read and a remote file is fetched once.
	sniffed *openFile
}

type openFile struct {
	*plainText
	file fs.File
}

func (f *openFile) close() {
	f.release()
	_ = f.file.Close() // Nothing was written.
}

// storageError tells a file that could not be read from one whose content is wrong.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

type storage struct{ file fs.File }

func (s storage) Read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = storageError{err}
	}
	return n, err
}

// label names a file in messages.
func (s *source) label(name string) string { return path.Join(s.archive, name) }

func (s *source) open(name string) (*openFile, error) {
	if f := s.sniffed; f != nil {
		s.sniffed = nil
		return f, nil
	}
	file, err := s.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	return s.decode(file), nil
}

func (s *source) decode(file fs.File) *openFile {
	// An archive has been fetched whole, so what goes wrong inside it is in its content.
	var stored io.Reader = file
	if s.archive == "" {
		stored = earning{storage{file}, s.allowance}
	}
	return &openFile{decompress(stored, s.allowance), file}
}

// eachLog calls read for each application attempt under name. In an archive, it passes over other files.
func eachLog(ctx context.Context, fsys fs.FS, name string, read func(eventLog) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	src := &source{fsys: fsys, allowance: newAllowance()}
	info, err := fs.Stat(fsys, name)
	if finished, live := strings.CutSuffix(name, inProgress); live && errors.Is(err, fs.ErrNotExist) {
		// Spark renames the file when the application ends, which may have been a moment ago.
		if renamed, statErr := fs.Stat(fsys, finished); statErr == nil {
			name, info, err = finished, renamed, nil
		}
	}
	if err != nil {
		return err
	}
	if info.IsDir() {
		log, err := folderLog(ctx, src, name)
		if err != nil {
			return err
		}
		return read(log)
	}

	file, err := src.open(name)
	if err != nil {
		return err
	}
	if file.isZip() || file.isTar() {
		defer file.close()
		return eachArchivedLog(ctx, name, file, info.Size(), src.allowance, read)
	}
	src.sniffed = file
	return read(singleFile(src, name))
}
