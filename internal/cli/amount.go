package cli

import (
	"errors"
	"strings"

	"github.com/sparktune/sparktune/internal/sparkconf"
)

// amount is a flag for a count or a size, written as in Spark's settings.
type amount struct {
	number *float64
	kind   sparkconf.Kind
}

func (a amount) Set(text string) (err error) {
	if a.kind == sparkconf.Size && strings.Trim(text, "0123456789 ") == "" {
		return errors.New("it needs a unit, as in 16g")
	}
	if *a.number, err = (&sparkconf.Key{Kind: a.kind}).Number(text); err == nil && *a.number <= 0 {
		return errors.New("it must be more than 0")
	}
	return err
}

func (a amount) String() string {
	if *a.number == 0 {
		return ""
	}
	return (&sparkconf.Key{Kind: a.kind}).Format(*a.number)
}

func (a amount) Type() string {
	if a.kind == sparkconf.Size {
		return "SIZE"
	}
	return "N"
}
