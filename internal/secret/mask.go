package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sparktune/sparktune/internal/sqltext"
)

// Mask stands where a secret stood.
const Mask = "***"

// minKnownLength keeps a password such as "1" from masking every 1 in a job's output.
const minKnownLength = 4

// Masker hides what looks like a secret and, wherever they appear, the secrets that it has been shown.
// The zero Masker goes by looks alone.
type Masker struct {
	known []string
	// indexes gives each secret's last place in known, and lengths lists their lengths, once each.
	indexes map[string]int
	lengths []int
	// fromEnvironment counts the leading entries of known that the job was not seen to receive.
	fromEnvironment int
	sawShort        bool
	variables       []string
}

// NewMasker returns a masker that knows the secrets in an environment and a command.
func NewMasker(environ, args []string) *Masker {
	m := &Masker{}
	for _, entry := range environ {
		// A short value is a switch, unless the command is given it. A path says where a secret is kept.
		name, value, _ := strings.Cut(entry, "=")
		bare := strings.TrimSpace(value)
		if IsName(name) && (len(bare) >= 6 || !isSwitch(bare) && slices.Contains(args, bare)) && !holdsPath(name, bare) {
			m.Learn(value)
			m.variables = append(m.variables, name)
		}
	}
	m.fromEnvironment = len(m.known)
	m.LearnFromArgs(args)
	return m
}

// holdsPath asks the file system, since one key in 64 starts with a slash too.
func holdsPath(name, value string) bool {
	if value[0] != '/' {
		return false
	}
	_, err := os.Lstat(value)
	return name == "PWD" || name == "OLDPWD" || err == nil || errors.Is(err, fs.ErrPermission)
}

// LearnFromArgs adds the secrets in a command.
func (m *Masker) LearnFromArgs(args []string) {
	for i, arg := range args {
		for _, place := range m.inArg(args, i) {
			m.Learn(arg[place.start:place.end])
		}
		if before(args, i) == "-e" {
			statements, _ := sqltext.Split(arg)
			m.LearnFromSQL(statements...)
		}
	}
}

// Clone returns a masker that can learn more without changing this one.
func (m *Masker) Clone() *Masker {
	clone := *m
	clone.known, clone.indexes, clone.lengths = slices.Clone(m.known), maps.Clone(m.indexes), slices.Clone(m.lengths)
	return &clone
}

// Learn adds one secret, in each form that it may be printed in.
func (m *Masker) Learn(value string) {
	m.remember(value)
	// Outside quotes, a job's identity has it with other spaces.
	if laidOut := sqltext.LaidOut(value); len(laidOut) >= minKnownLength {
		m.remember(laidOut)
	}
	// A quote that SQL doubles, or that parts two strings, reaches the job once or not at all.
	if strings.ContainsAny(value, `'"`) {
		m.remember(strings.NewReplacer("''", "'", "' '", "'", `""`, `"`).Replace(value))
		m.remember(strings.NewReplacer("''", "", "' '", "", `""`, "").Replace(value))
	}
	// Output is masked a line at a time, so each line of a key file must be known by itself. A file with CRLF leaves a return on a variable.
	if strings.Contains(value, "\n") || strings.TrimSpace(value) != value {
		for line := range strings.Lines(value) {
			m.remember(strings.TrimSpace(line))
		}
	}
}

func (m *Masker) remember(value string) {
	if len(value) < minKnownLength {
		m.sawShort = true
		return
	}
	if at, known := m.indexes[value]; known && at >= m.fromEnvironment {
		return
	}
	if m.indexes == nil {
		m.indexes = map[string]int{}
	}
	m.indexes[value] = len(m.known)
	m.known = append(m.known, value)
	if !slices.Contains(m.lengths, len(value)) {
		m.lengths = append(m.lengths, len(value))
	}
	m.remember(strings.ToLower(value)) // as it stands in SQL that has been laid out
}

// LearnFrom adds the secrets in text.
func (m *Masker) LearnFrom(text string) {
	for _, place := range m.inText(text) {
		m.Learn(text[place.start:place.end])
	}
}

// LearnFromSQL adds the secrets in single statements, which say where the value of a SET ends.
func (m *Masker) LearnFromSQL(statements ...string) {
	for _, statement := range statements {
		m.LearnFrom(statement)
		if name, value, assigns := sqltext.Assignment(statement); assigns && value != "" {
			m.LearnSetting(name, value)
		}
	}
}

// LearnSetting adds the secrets in a setting.
func (m *Masker) LearnSetting(name, value string) {
	if IsName(name) && !isSwitch(value) {
		m.Learn(value)
	} else {
		m.LearnFrom(value)
	}
}

// LearnSettings adds the secrets in a configuration. The site's own idea of a secret counts too, where Go can read its pattern.
func (m *Masker) LearnSettings(settings map[string]string) {
	sitePattern, err := regexp.Compile(settings["spark.redaction.regex"])
	for name, value := range settings {
		if err == nil && sitePattern.String() != "" && sitePattern.MatchString(name) {
			m.Learn(value)
		}
		m.LearnSetting(name, value)
	}
}

// Variables names those of the environment whose values it knows.
func (m *Masker) Variables() []string { return m.variables }

// Sources is Variables and, if the job was given secrets, a word that is no variable's name.
func (m *Masker) Sources() []string {
	if m.JobHasSecrets() {
		return append(slices.Clip(m.variables), "the job")
	}
	return m.variables
}

// JobHasSecrets reports whether any secret was found in what the job is given.
func (m *Masker) JobHasSecrets() bool { return m.sawShort || len(m.known) > m.fromEnvironment }

// Text returns text without its secrets.
func (m *Masker) Text(text string) string {
	return replace(text, m.inText(text), func() string { return Mask })
}

// Args returns a command without its secrets.
func (m *Masker) Args(args []string) []string {
	return m.replaceInArgs(args, func() string { return Mask })
}

// Template returns a command in which each secret is the name of an environment variable, for Fill.
func (m *Masker) Template(args []string) []string {
	count := 0
	return m.replaceInArgs(args, func() string {
		count++
		return fmt.Sprintf("${SPARKTUNE_SECRET_%d}", count)
	})
}

// Fill turns a template back into a command, and names the variables that were not set.
func Fill(template []string, getenv func(string) string) (args, missing []string) {
	placeholder := regexp.MustCompile(`\$\{SPARKTUNE_SECRET_\d+\}`)
	for _, arg := range template {
		args = append(args, placeholder.ReplaceAllStringFunc(arg, func(reference string) string {
			name := reference[2 : len(reference)-1]
			if getenv(name) == "" {
				missing = append(missing, name)
			}
			return getenv(name)
		}))
	}
	return args, missing
}

// Certain masks only what is surely a secret, whatever the environment. Commands that are equal
// after it differ in nothing but their secrets.
func Certain(args []string) []string {
	masked := make([]string, len(args))
	for i, arg := range args {
		masked[i] = replace(arg, findInArg(before(args, i), arg), func() string { return Mask })
	}
	return masked
}

func (m *Masker) replaceInArgs(args []string, substitute func() string) []string {
	masked := make([]string, len(args))
	for i, arg := range args {
		masked[i] = replace(arg, m.inArg(args, i), substitute)
	}
	return masked
}

func (m *Masker) inArg(args []string, i int) []span {
	if suspect(before(args, i), args[i]) {
		return []span{{0, len(args[i])}}
	}
	return append(findInArg(before(args, i), args[i]), m.knownIn(args[i])...)
}

func (m *Masker) inText(text string) []span {
	return append(findInText(text, false), m.knownIn(text)...)
}

// manySecrets is where looking up each piece of a text becomes quicker than searching it for each secret.
const manySecrets = 200

func (m *Masker) knownIn(text string) []span {
	find := m.searchForEach
	if len(m.known) > manySecrets {
		find = m.lookUpPieces
	}
	return slices.DeleteFunc(find(text), func(place span) bool { return isWordInName(text, place) })
}

func (m *Masker) searchForEach(text string) (found []span) {
	for _, value := range m.known {
		for from := 0; ; {
			at := strings.Index(text[from:], value)
			if at < 0 {
				break
			}
			found = append(found, span{from + at, from + at + len(value)})
			from += at + len(value)
		}
	}
	return found
}

func (m *Masker) lookUpPieces(text string) (found []span) {
	for _, length := range m.lengths {
		for end := length; end <= len(text); end++ {
			if _, known := m.indexes[text[end-length:end]]; known {
				found = append(found, span{end - length, end})
			}
		}
	}
	return found
}

// isWordInName reports whether a place holds a short plain word inside a dotted name. A password such as "spark" or "root"
// is there by chance, and masking it would spoil the name and give the password away.
func isWordInName(text string, place span) bool {
	const longestWord, reach = 8, 64
	if place.end-place.start > longestWord || strings.ContainsFunc(text[place.start:place.end], func(r rune) bool { return r > '~' || !unicode.IsLetter(r) }) {
		return false
	}
	start, end := place.start, place.end
	for start > max(place.start-reach, 0) && isNameByte(text[start-1]) {
		start--
	}
	for end < min(place.end+reach, len(text)) && isNameByte(text[end]) {
		end++
	}
	return strings.Contains(strings.Trim(text[start:end], "."), ".")
}

func before(args []string, i int) string {
	if i == 0 {
		return ""
	}
	return args[i-1]
}

// replace substitutes each run of overlapping places once.
func replace(text string, places []span, substitute func() string) string {
	if len(places) == 0 {
		return text
	}
	slices.SortFunc(places, func(a, b span) int { return a.start - b.start })
	var masked strings.Builder
	done := 0
	for i, place := range places {
		if i == 0 || place.start > done {
			masked.WriteString(text[done:place.start])
			masked.WriteString(substitute())
		}
		done = max(done, place.end)
	}
	return masked.String() + text[done:]
}

// maxHeldBytes bounds the memory spent on output that never ends a line.
const maxHeldBytes = 1 << 20

// Writer masks whole lines on their way to w. Close writes what is left, and leaves w open.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &lineWriter{masker: m, w: w} }

type lineWriter struct {
	masker *Masker
	w      io.Writer
	held   []byte
}

func (l *lineWriter) Write(p []byte) (int, error) {
	l.held = append(l.held, p...)
	complete := bytes.LastIndexAny(l.held, "\r\n") + 1
	if len(l.held) > maxHeldBytes {
		complete = len(l.held)
	}
	return len(p), l.flush(complete)
}

func (l *lineWriter) Close() error { return l.flush(len(l.held)) }

func (l *lineWriter) flush(count int) error {
	_, err := io.WriteString(l.w, l.masker.Text(string(l.held[:count])))
	l.held = append(l.held[:0], l.held[count:]...)
	return err
}
