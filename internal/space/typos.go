package space

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// tabIndent and foreignCharacter look for the typo behind a fault, which YAML's own message does not name.
func tabIndent(path, text string) error {
	lines := uncommentedLines(text)
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") && strings.TrimSpace(line) != "" {
			return fmt.Errorf("%s YAML cannot be indented with tabs; use spaces", placeOf(path, lines, i))
		}
	}
	return nil
}

func foreignCharacter(path, text string) error {
	lines := uncommentedLines(text)
	for i, line := range lines {
		for _, r := range line {
			if r > unicode.MaxASCII {
				return fmt.Errorf("%s %q (%[2]U) is not ASCII; outside comments, type plain letters, spaces, quotes and punctuation", placeOf(path, lines, i), r)
			}
		}
	}
	return nil
}

// splitNumber returns the index of a choice such as the 200 of [ 500, 1,200 ], or 0. Only in a list that
// has spaces after its other commas does one without look like a separator of thousands.
func splitNumber(choices []*yaml.Node) int {
	found, spaced := 0, false
	for at := 1; at < len(choices); at++ {
		left, right := choices[at-1], choices[at]
		switch {
		case right.Line != left.Line || right.Column != left.Column+len(left.Value)+len(","):
			spaced = true
		case len(right.Value) == 3 && strings.Trim(right.Value, "0123456789") == "" && (len(left.Value) == 1 || right.Value[0] == '0'):
			found = at
		}
	}
	if !spaced {
		return 0
	}
	return found
}

func uncommentedLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i], _, _ = strings.Cut(line, "#")
	}
	return lines
}

// placeOf starts a message with the file, the line at an index, and the key that the line belongs to.
func placeOf(path string, lines []string, index int) string {
	for _, earlier := range slices.Backward(lines[:index+1]) {
		if name, _, isKey := strings.Cut(strings.TrimSpace(earlier), ":"); strings.HasPrefix(name, "spark.") {
			if !isKey {
				break
			}
			return fmt.Sprintf("%s:%d: %s:", path, index+1, name)
		}
	}
	return fmt.Sprintf("%s:%d:", path, index+1)
}
