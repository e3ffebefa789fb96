// Package secret finds passwords, tokens and keys in commands and text, and keeps them out of
// whatever is stored or shown.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// span is the place of a secret in some text.
type span struct{ start, end int }

var (
	secretEndings = []string{"passwd", "passphrase", "passcode", "pwd", "token", "credential", "credentials"}
	secretWords   = []string{"pw", "sig", "signature", "sas", "auth", "authorization", "jwt", "cookie"}
	// Any other word that ends in "pass" is taken for a password: no list could name every system that has one.
	plainPasses = []string{
		"bypass", "compass", "surpass", "overpass", "underpass", "lowpass", "highpass", "bandpass",
		"multipass", "singlepass", "onepass", "twopass", "firstpass", "secondpass", "thirdpass", "finalpass",
	}
	secretKeys = []string{"access", "api", "private", "account", "secret", "app", "license", "master", "signing", "encryption", "shared", "auth"}
	// A name that ends in one of these says where or how a secret is kept, not what it is.
	harmlessEndings = []string{"file", "path", "dir", "location", "provider", "sock", "enabled", "type", "class", "mode", "count", "limit", "column", "col", "timeout", "regex"}
)

// IsName reports whether a setting, flag or variable of this name holds a secret.
func IsName(name string) bool {
	name = strings.TrimPrefix(name, "-D") // a JVM's property
	words := splitWords(name)
	if len(words) == 0 || slices.Contains(harmlessEndings, words[len(words)-1]) {
		return false
	}
	// Spark's own rule for its keys is a match anywhere. In a flag, "token" may be --tokenizer or --max-tokens.
	lower, isSetting := strings.ToLower(name), strings.Contains(name, ".")
	if containsAny(lower, "secret", "password", ".sas.", "auth.user.info") || isSetting && strings.Contains(lower, "token") ||
		strings.TrimLeft(lower, "-") == "sk" || strings.HasSuffix(lower, ".sk") || isSetting && strings.HasSuffix(name, "_SK") ||
		strings.HasSuffix(name, "_KEY") && !containsAny(name, "PARTITION", "PRIMARY", "JOIN", "SORT", "GROUP") {
		return true
	}
	for i, word := range words {
		endsWith := func(ending string) bool { return strings.HasSuffix(word, ending) }
		qualifier, isKey := strings.CutSuffix(word, "key")
		if qualifier == "" && i > 0 {
			qualifier = words[i-1]
		}
		endsName := slices.Contains(secretWords, word) || endsWith("pass") && !slices.ContainsFunc(plainPasses, endsWith)
		if slices.ContainsFunc(secretEndings, endsWith) || endsName && i == len(words)-1 ||
			isKey && slices.Contains(secretKeys, qualifier) {
			return true
		}
	}
	return false
}

// splitWords splits at punctuation, digits and the humps of camelCase, in lower case.
func splitWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// In each pattern the first group that matched is the secret.
var patterns = sync.OnceValue(func() (p struct{ value, shaped *regexp.Regexp }) {
	// In SQL a doubled quote, or a second string beside the first, goes on with the value.
	const quoted = `'((?:[^'\\]|\\.|' ?')+)'|"((?:[^"\\]|\\.|"")+)"|\\"([^"\\]+)\\"|\\'([^'\\]+)\\'`
	// What follows a name: =value, : value, a quoted value as in SQL's OPTIONS, or ,value) as Spark lists settings.
	const closer, bare = `(?:\\?['"\x60])?`, `(?:(?:Bearer|Basic|Token) )?(\{[^}\n]*\}|[^\s&;'"]*)`
	p.value = regexp.MustCompile(`^(?:` + closer + `\s*(?:=>|->|[=:])\s*(?:` + quoted + `|` + bare + `)|` + closer + `,?\s+(?:` + quoted + `)|,([^\s]+)\)(?m:$))`)
	p.shaped = regexp.MustCompile(`(?:https?)?://[^\s/:]*:([^\s/]+|\d*[^\s\d/,][^\s@]*)@` + // a URL's password, as opposed to its port and path
		`|https?://([^\s/@:]+)@|:([^\s:]+)@tcp\(` +
		`|(?i:aes_(?:en|de)crypt)\([^'"]*(?:'([^']+)'|"([^"]+)")` +
		`|(?i:jdbc:oracle:\w+:)[^\s/@]+/([^\s@]+)@` +
		`|(?:hooks\.slack\.com|webhook\.office\.com|discord(?:app)?\.com/api/webhooks|open-apis/bot/v2/hook)/([^\s'"]+)` +
		`|\bBearer ([\w.~+/=-]{8,})` +
		`|\b((?:AKIA|ASIA|LTAI)[0-9A-Za-z]{12,}|(?:gh[pousr]_|xox[a-z]-|sk-|glpat-|dapi)[\w-]{16,}|eyJ[\w-]+\.[\w-]+\.[\w-]*)`)
	return p
})

// findInText returns the secrets in free text: values of secret names, and values of a telling shape.
// A value may go on past an & or a ;, unless it is in SQL or is a parameter that such a sign leads to.
func findInText(text string, isSQL bool) []span {
	var found []span
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && isNameByte(text[end]) {
			end++
		}
		name, delimited := text[start:end], isSQL || start > 0 && strings.ContainsRune("?&;#", rune(text[start-1]))
		start = end
		if len(name) < 2 || !mayGiveValue(name, text[end:]) || !mayBeName(name) || !IsName(name) {
			continue
		}
		value, ok := firstGroup(patterns().value.FindStringSubmatchIndex(text[end:]))
		if !ok && name[0] == '-' && text[end] == ' ' { // a flag in a command that was flattened to text
			value = span{1, 1 + lengthOfWord(text[end+1:])}
			ok = value.end > value.start && text[end+1] != '-'
		}
		if !ok {
			continue
		}
		from, ends := end+value.start, []int{end + value.end}
		if !delimited { // The text does not say where the secret ends, so it is known both ways.
			ends = slices.Compact(append(ends, ends[0]+lengthOfTail(text[ends[0]:])))
		}
		for _, to := range ends {
			if !isSwitch(text[from:to]) {
				found, start = append(found, span{from, to}), to
			}
		}
	}
	if mayBeShaped(text) {
		for _, match := range patterns().shaped.FindAllStringSubmatchIndex(text, -1) {
			value, _ := firstGroup(match)
			found = append(found, value)
		}
	}
	return found
}

// lengthOfTail measures what follows an & or a ; in a word, up to one that starts another name=value.
func lengthOfTail(text string) (length int) {
	for length < len(text) && (text[length] == '&' || text[length] == ';') {
		part := text[length+1:]
		if at := strings.IndexAny(part, "&;'\" \t\r\n"); at >= 0 {
			part = part[:at]
		}
		if name, _, assigns := strings.Cut(part, "="); assigns && isPlainName(name) {
			break
		}
		length += 1 + len(part)
	}
	return len(strings.TrimRight(text[:length], "&;"))
}

func isPlainName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || !isNameByte(byte(r)) })
}

func lengthOfWord(text string) int {
	if at := strings.IndexAny(text, " \n"); at >= 0 {
		return at
	}
	return len(text)
}

// mayGiveValue, mayBeName and mayBeShaped are quick first looks: nearly all of a job's output holds no secret.
func mayGiveValue(name, rest string) bool {
	// Only a flag takes a bare word for its value.
	if len(rest) < 2 || name[0] != '-' && rest[0] == ' ' && rest[1] != '-' && isNameByte(rest[1]) {
		return false
	}
	return strings.ContainsRune(`=:'", \`+"`\t\n", rune(rest[0]))
}

func mayBeName(name string) bool {
	return containsAny(strings.ToLower(name), "secret", "pass", "pw", "token", "credential", "key", "sig", "sas", "auth", "jwt", "cookie", "sk")
}

func mayBeShaped(text string) bool {
	return containsAny(text, "@", "hook", "aes_", "AES_", "Bearer ", "AKIA", "ASIA", "LTAI", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "xox", "sk-", "glpat-", "dapi", "eyJ")
}

func containsAny(text string, fragments ...string) bool {
	return slices.ContainsFunc(fragments, func(fragment string) bool { return strings.Contains(text, fragment) })
}

func isNameByte(b byte) bool {
	return b == '.' || b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func firstGroup(match []int) (span, bool) {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return span{match[i], match[i+1]}, true
		}
	}
	return span{}, false
}

// findInArg returns the secrets in one argument. An argument has known bounds, so a secret in it
// runs to its end whatever characters it holds.
func findInArg(previous, arg string) []span {
	if isFlag(previous) && IsName(previous) && !strings.HasPrefix(arg, "--") && !isSwitch(arg) {
		return []span{{0, len(arg)}}
	}
	if user, password, _ := strings.Cut(arg, ":"); (previous == "--user" || previous == "-u") && password != "" && user != "jdbc" {
		return []span{{len(user) + 1, len(arg)}}
	}
	// The second round reads --conf=name=value.
	for offset, round := 0, 0; round < 2; round++ {
		name, value, assigns := strings.Cut(arg[offset:], "=")
		if !assigns || value == "" || !isPlainName(name) {
			break
		}
		offset += len(name) + 1
		if IsName(name) && !isSwitch(value) {
			return []span{{offset, len(arg)}}
		}
	}
	return findInText(arg, previous == "-e")
}

// isSwitch reports whether a value is too plain to be a secret, whatever its name: --pass 2, --use-auth true.
func isSwitch(value string) bool {
	return len(value) <= 2 && strings.Trim(value, "0123456789") == "" || strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= \n") }

// suspect reports whether an argument may be a secret although nothing names it as one: it follows
// a flag that often means a password, or is a long run of mixed letters and digits.
func suspect(previous, arg string) bool {
	if slices.Contains([]string{"-p", "-P", "-w", "-k", "--key"}, previous) {
		return strings.ContainsFunc(arg, func(r rune) bool { return !unicode.IsDigit(r) })
	}
	if len(arg) < 20 || strings.HasPrefix(arg, "/") || strings.ContainsAny(arg, " .:\n") {
		return false
	}
	classChanges := 0
	for i := 1; i < len(arg); i++ {
		before, after := rune(arg[i-1]), rune(arg[i])
		if unicode.IsDigit(before) != unicode.IsDigit(after) || unicode.IsLower(before) && unicode.IsUpper(after) {
			classChanges++
		}
	}
	return classChanges*5 >= len(arg) && strings.Count(arg, "-")+strings.Count(arg, "_")+strings.Count(arg, "=") < 3
}
