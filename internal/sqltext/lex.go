package sqltext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	word tokenKind = iota // a keyword, a bare name or a number, in lower case
	quotedName
	literal
	hint
	symbol
)

type token struct {
	kind tokenKind
	text string
	// start is the token's offset in the text that was scanned.
	start int
}

func (t token) is(text string) bool { return (t.kind == word || t.kind == symbol) && t.text == text }

// scanner splits SQL into tokens, dropping comments.
//
// spark-sql cuts a script into statements with a simpler scanner than the one that then parses
// them. Text that the two can read differently is noted in ambiguity, and proves nothing.
type scanner struct {
	text      string
	at        int
	ambiguity string
}

func (s *scanner) next() (token, bool) {
	for s.at < len(s.text) {
		start, rest := s.at, s.text[s.at:]
		kind := symbol
		switch first, width := utf8.DecodeRuneInString(rest); {
		case first <= ' ' || unicode.IsSpace(first): // Spark 4 takes a no-break or a full-width space for any other.
			s.at += width
			continue
		case strings.HasPrefix(rest, "--"):
			s.skipLineComment()
			continue
		case strings.HasPrefix(rest, "/*"):
			s.skipBlockComment()
			if !strings.HasPrefix(rest, "/*+") {
				continue
			}
			kind = hint
			s.doubtIfHolds(s.text[start:s.at], "a hint")
		case first == '`':
			kind = quotedName
			s.skipQuoted(false)
			s.doubtIfHolds(s.text[start:s.at], "a quoted name")
		case first == '\'' || first == '"' || isRawString(rest):
			kind = literal
			s.skipLiteral()
		case isInWord(first):
			s.at += len(rest) - len(strings.TrimLeftFunc(rest, isInWord))
			return token{word, strings.ToLower(s.text[start:s.at]), start}, true
		default:
			s.at += width
		}
		return token{kind, s.asUTF8(s.text[start:s.at]), start}, true
	}
	return token{}, false
}

// asUTF8 escapes text in another encoding, so that two such strings stay two. Spark reads it by its machine's
// locale, and in GBK the second byte of a character can be a backslash or a backtick.
func (s *scanner) asUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	s.ambiguity = "it has text that is not in UTF-8, which each machine reads in its own way; save it as UTF-8"
	escaped := strconv.QuoteToASCII(text)
	return escaped[1 : len(escaped)-1]
}

func (s *scanner) skipLineComment() {
	line, _, _ := strings.Cut(s.text[s.at:], "\n")
	s.at += len(line)
	if strings.HasSuffix(line, `\`) {
		s.ambiguity = "a comment ends in a backslash"
	}
}

func (s *scanner) skipBlockComment() {
	start := s.at
	for depth := 0; s.at < len(s.text); s.at++ {
		if rest := s.text[s.at:]; strings.HasPrefix(rest, "/*") {
			if depth > 0 && strings.HasPrefix(rest, "/*+") {
				s.ambiguity = "a comment holds a hint"
			}
			depth++
			s.at++
		} else if strings.HasPrefix(rest, "*/") {
			s.at++
			if depth--; depth == 0 {
				s.at++
				s.doubtIfLineIsDropped(s.text[start:s.at], "*/", "/*")
				return
			}
		}
	}
	s.ambiguity = "a comment is never closed"
}

func (s *scanner) skipLiteral() {
	raw := isRawString(s.text[s.at:])
	if raw {
		s.at++
	}
	start := s.at
	s.skipQuoted(!raw)
	text := s.text[start:s.at]
	if raw && strings.HasSuffix(text, `\`+text[:1]) {
		s.ambiguity = "a raw string ends in a backslash"
	}
	s.doubtIfLineIsDropped(text, text[:1])
}

func (s *scanner) skipQuoted(escapes bool) {
	quote := s.text[s.at]
	for s.at++; s.at < len(s.text); s.at++ {
		if s.text[s.at] == quote {
			s.at++
			return
		}
		if escapes && s.text[s.at] == '\\' {
			s.at++
		}
	}
	s.at = len(s.text)
	s.ambiguity = "a quote is never closed"
}

func (s *scanner) doubtIfHolds(text, what string) {
	if strings.ContainsAny(text, `;'"`) || strings.Contains(text, "--") || strings.Contains(text[1:], "/*") {
		s.ambiguity = what + " holds a semicolon, a quote or a comment"
	}
}

// spark-sql drops every line of a file that starts with "--", even inside a string or a comment,
// which matters when the line opens or closes one.
func (s *scanner) doubtIfLineIsDropped(text string, delimiters ...string) {
	for line := range strings.Lines(text) {
		for _, delimiter := range delimiters {
			if strings.HasPrefix(line, "--") && strings.Contains(line, delimiter) {
				s.ambiguity = `a line inside a string or comment starts with "--"`
			}
		}
	}
}

func isRawString(text string) bool {
	return len(text) > 1 && text[0]|0x20 == 'r' && (text[1] == '\'' || text[1] == '"')
}

func isInWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// Split cuts text into statements at its semicolons, leaving out leading comments and empty statements.
func Split(text string) (statements []string, ambiguity string) {
	s := scanner{text: text}
	start := -1
	for {
		t, more := s.next()
		if !more {
			t.start = len(text)
		}
		if ends := !more || t.is(";"); ends && start >= 0 {
			statements = append(statements, text[start:t.start])
			start = -1
		} else if !ends && start < 0 {
			start = t.start
		}
		if !more {
			return statements, s.ambiguity
		}
	}
}

// tokenize stops at the first token past maxTokens.
func tokenize(statement string) (tokens []token, ambiguity string) {
	const bytesEach, usualTokens = 3, 256
	s, tokens := scanner{text: statement}, make([]token, 0, min(len(statement)/bytesEach, usualTokens))
	for t, more := s.next(); more && len(tokens) <= maxTokens; t, more = s.next() {
		tokens = append(tokens, t)
	}
	return tokens, s.ambiguity
}
