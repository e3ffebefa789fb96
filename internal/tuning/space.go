package tuning

import (
	"github.com/sparktune/sparktune/internal/space"
	"github.com/sparktune/sparktune/internal/submit"
)

// BuiltinSpace in place of a space file makes a job forget the file that it was tuned in.
const BuiltinSpace = "builtin"

// ReadSpace reads a space file, and shows its warnings.
func (s *Service) ReadSpace(path string) (*space.Space, error) {
	text, err := submit.ReadText(s.Path(path))
	if err != nil {
		return nil, err
	}
	parsed, err := space.Parse(path, text)
	for _, warning := range parsed.Warnings {
		s.Notify(warning)
	}
	return &parsed, err
}
