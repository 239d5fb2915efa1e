package paste

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxDumpBytes bounds a text that is searched for headers in each loose form. Servers take 64 KiB of them at most.
const maxDumpBytes = 1 << 20

// anchor is the name of the header by which the others are found.
var anchor = regexp.MustCompile(`(?i)signature[-_]?input`)

// inDump returns the ways to read the headers that a log, a program or a browser has printed.
func inDump(text string, nesting int) (readings []Reading) {
	text = straightened(colours.ReplaceAllString(text, ""))
	literals, inner := inLiterals(text)
	var start []pair
	if found := requestLine.FindStringSubmatch(text); found != nil {
		start = []pair{{"method", found[1]}, {"url", found[2]}}
	}
	for _, pairs := range [][]pair{inLines(text), literals, inBrackets(text), inLines(betweenPairs.ReplaceAllString(inBraces(text), "\n$1"))} {
		readings = append(readings, Reading{fromPairs(pairs, start)})
	}
	if nesting > 0 && inner != "" {
		if start != nil && !requestLine.MatchString(inner) {
			inner = start[0].value + " " + start[1].value + "\n" + inner
		}
		nested, _ := readText(inner, nesting-1) // the outer text's error is the one to tell
		readings = append(readings, nested...)
	}
	return readings
}

var (
	colours     = regexp.MustCompile("\x1b\\[[\\d;]*m")
	requestLine = regexp.MustCompile(`(?:^|[\s"'\[])(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) +((?:/|https?://)[^\s"]*)`)

	// named is a name, what parts it from its value, and the rest of the line.
	named = regexp.MustCompile(`\A(?:Request |Status )?\[?(:?[A-Za-z][\w.-]*)\]?(?:\s*(?:=>|->|[:=|])|\s|\z)\s*(.*)`)
	// section is a heading in a browser's panel of headers.
	section = regexp.MustCompile(`(?im)^\W*(Request|Response) Headers\b.*\n`)

	// bracketed is an entry of a map of lists as Go and Java print it, or a field of a Go request.
	bracketed = regexp.MustCompile(`(?m)([\w-]+)[:=]\[(.*?)\](?:[ ,\]}]|\r?$)|\b(Method|Host|RequestURI):(\S+)`)
	// betweenPairs parts the entries of a map that is printed on one line with nothing escaped.
	betweenPairs = regexp.MustCompile(`, ([\w-]+[:=])`)
)

// inLines reads a header from each line, or from each two. Each loses as many words of a log's prefix as the anchor's has.
func inLines(text string) (pairs []pair) {
	text = withoutOtherSections(strings.ReplaceAll(text, "\r\n", "\n"))
	at := anchor.FindStringIndex(text)
	if at == nil {
		return nil
	}
	before := text[strings.LastIndex(text[:at[0]], "\n")+1 : at[0]]
	prefix := regexp.MustCompile(`\A\s*(?:\S+\s+){` + strconv.Itoa(min(len(strings.Fields(before+"x"))-1, 100)) + `}`)
	if blank := endOfHead.FindStringIndex(text[at[0]:]); blank != nil && strings.HasPrefix(text[at[0]+blank[1]:], "{") {
		text, pairs = text[:at[0]+blank[0]], []pair{{"body", text[at[0]+blank[1]:]}}
	}

	var lines []pair
	var raw []string
	for line := range strings.Lines(folded.ReplaceAllString(text, "")) {
		line = withoutQuotes(strings.Trim(prefix.ReplaceAllString(line, ""), " \t\n|"))
		parts := append(named.FindStringSubmatch(line), "", "", "")
		lines, raw = append(lines, pair{parts[1], parts[2]}), append(raw, line)
	}
	model := lines[max(0, slices.IndexFunc(lines, func(p pair) bool { return anchor.MatchString(p.name) }))]
	for i := 0; i < len(lines); i++ {
		switch line := lines[i]; {
		case line.name == "":
		case model.value == "" && line.value == "" && i+1 < len(lines): // each value is on the line below its name
			i++
			pairs = append(pairs, pair{line.name, raw[i]})
		case strings.HasPrefix(model.value, `"`):
			pairs = append(pairs, pair{line.name, withoutQuotes(strings.TrimSuffix(line.value, ","))})
		default:
			pairs = append(pairs, line)
		}
	}
	return pairs
}

// withoutOtherSections keeps, of a browser's panel, the general part and the section that has the anchor.
func withoutOtherSections(text string) string {
	sections := section.Split(text, -1)
	if at := slices.IndexFunc(sections, anchor.MatchString); at > 0 {
		return sections[0] + sections[at]
	}
	return text
}

func withoutQuotes(text string) string {
	if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

func inBrackets(text string) (pairs []pair) {
	for _, found := range bracketed.FindAllStringSubmatch(text, -1) {
		pairs = append(pairs, pair{found[1] + found[3], found[2] + found[4]})
	}
	return pairs
}

// inBraces returns what is between the brackets around the anchor.
func inBraces(text string) string {
	at := anchor.FindStringIndex(text)
	if at == nil {
		return ""
	}
	rest, _, _ := strings.Cut(text[strings.LastIndexAny(text[:at[0]], "{[")+1:], "\n")
	return strings.TrimRight(rest, "}] \r")
}

const quoted = `(?:b?"(?:[^"\\\n]|\\.)*"|b?'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`)"

var (
	quotedString = regexp.MustCompile(quoted)
	// literal is a name with one value or a list of them, or else a string by itself.
	literal = regexp.MustCompile(`(?:(` + quoted + `|[\w.-]+)[ \t]*(?:=>|[:=])|(` + quoted + `),)\s*` +
		`((?:\[\]string\{|\[)\s*(?:` + quoted + `,?\s*)+[\]}]|` + quoted + `)|([\w.-]+)=([^\s"'{(\[]+)|(` + quoted + `)`)
	escape = regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\.`)

	// continued is where Python or Node has broken a long string in two.
	continued = regexp.MustCompile(`'(?: \+)?[ \t\r]*\n[ \t]+'`)

	// fetchCall and powerShell are how a browser copies a request as code.
	fetchCall  = regexp.MustCompile(`\bfetch\(\s*`)
	powerShell = strings.NewReplacer("`\"", `\"`, "`\r\n", "\n", "`\n", "\n", "`$", "$",
		"-Uri ", "fetch:", "-Method ", "method:", "-Body ", "body:", "-ContentType ", "content-type:")
)

// inLiterals reads names and values as a program's source writes them. inner is the first string that has the anchor inside it.
func inLiterals(text string) (pairs []pair, inner string) {
	if strings.Contains(text, "Invoke-WebRequest") {
		text = powerShell.Replace(text)
	}
	add := func(p pair) {
		last := len(pairs) - 1
		if last >= 0 && p.name == "value" && (pairs[last].name == "name" || pairs[last].name == "key") {
			pairs[last] = pair{pairs[last].value, p.value}
		} else if !slices.ContainsFunc(pairs[max(0, last-maxHeaders):], p.same) { // a request may show its headers twice
			pairs = append(pairs, p)
		}
	}
	for _, found := range literal.FindAllStringSubmatch(fetchCall.ReplaceAllString(continued.ReplaceAllString(text, ""), "fetch:"), -1) {
		name, values := unquote(found[1]+found[2]), quotedString.FindAllString(found[3]+found[6], -1)
		for i := range values {
			if values[i] = unquote(values[i]); inner == "" && anchor.MatchString(values[i]) && len(values[i]) > 40 {
				inner = values[i]
			}
		}
		switch {
		case found[4] != "":
			add(pair{found[4], found[5]})
		case name == "" || headerLine.MatchString(name) && found[2] != "" || strings.HasSuffix(strings.ToLower(name), "headers"):
			if found[2] != "" {
				values = append([]string{name}, values...)
			}
			for _, p := range inList(values) {
				add(p)
			}
		default:
			for _, value := range values {
				add(pair{name, value})
			}
		}
	}
	return pairs, inner
}

// inList reads a list of header lines, or of names and values in turn.
func inList(texts []string) (pairs []pair) {
	for i := 0; i < len(texts); i++ {
		if parts := headerLine.FindStringSubmatch(texts[i]); parts != nil {
			pairs = append(pairs, pair{parts[1], parts[2]})
		} else if i++; i < len(texts) {
			pairs = append(pairs, pair{texts[i-1], texts[i]})
		}
	}
	return pairs
}

// unquote returns the text of a string in any of the usual languages, or a bare word as it is.
func unquote(text string) string {
	if quotedString.FindString(text) != text && !strings.HasPrefix(text, "'") || text == "" {
		return text
	}
	text = strings.TrimPrefix(text, "b")
	return escape.ReplaceAllStringFunc(text[1:max(1, len(text)-1)], func(sequence string) string {
		if sequence[1] == 'u' {
			return cmp.Or(jsonString(sequence), sequence)
		}
		c, multibyte, _, err := strconv.UnquoteChar(sequence, 0)
		if err != nil {
			return sequence[1:]
		}
		if !multibyte || c < utf8.RuneSelf {
			return string([]byte{byte(c)})
		}
		return string(c)
	})
}
