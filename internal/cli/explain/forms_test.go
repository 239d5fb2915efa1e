package explain_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

var botKey = forge.DeriveKey(suite.GoldenKeys, "k1", httpsig.Ed25519)

// signing returns the headers of a message with its signature's added. The base has the given lines, and not the message's own.
func signing(t *testing.T, headers forge.Fields, params string, lines ...string) forge.Fields {
	var covers []string
	for _, line := range lines {
		name, _, _ := strings.Cut(line, ": ")
		covers = append(covers, name)
	}
	s := forge.Signature{Label: "sig1", Key: botKey, Covers: strings.Join(covers, " "), Params: params, Lines: append([]string{}, lines...)}
	require.NoError(t, s.Sign(&forge.Message{}))
	return append(headers[:len(headers):len(headers)], forge.SignatureFields(s)...)
}

const plainParams = `;created=1798880400;keyid="k1"`

var botParams = `;created=1798880400;expires=1798880460;keyid="` + botKey.Thumbprint() + `";nonce="a+b/c==";tag="web-bot-auth"`

func fields(pairs ...string) (list forge.Fields) {
	for i := 0; i < len(pairs); i += 2 {
		list.Add(pairs[i], pairs[i+1])
	}
	return list
}

// each writes every header in a format that takes its name and its value, and joins them.
func each(headers forge.Fields, format, between string) string {
	var texts []string
	for _, h := range headers {
		texts = append(texts, fmt.Sprintf(format, h.Name, h.Value))
	}
	return strings.Join(texts, between)
}

func lines(headers forge.Fields) string { return each(headers, "%s: %s", "\n") }

func renamed(headers forge.Fields, rename func(string) string) (list forge.Fields) {
	for _, h := range headers {
		list.Add(rename(h.Name), h.Value)
	}
	return list
}

func asVariable(name string) string {
	return "HTTP_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// dumps returns headers in each form that shows nothing else of their request. Host is the first.
func dumps(h forge.Fields) map[string]string {
	lower, header := renamed(h, strings.ToLower), h.Parsed().AddTo(nil)
	var nginx []string
	for _, field := range renamed(h, asVariable) {
		nginx = append(nginx, strings.ToLower(field.Name)+`="`+strings.ReplaceAll(field.Value, `"`, `\x22`)+`"`)
	}
	return map[string]string{
		"lines":                  lines(h),
		"lines after a sentence": "Here is what my bot sends\n\n" + lines(h) + "\n\nWhy is it refused?",
		"lines with CRLF":        strings.ReplaceAll(lines(h), "\n", "\r\n") + "\r\n",
		"indented":               each(h, "    %s: %s  ", "\n"),
		"quoted as by curl":      each(h, "> %s: %s", "\n"),
		"a Markdown list":        each(h, "- %s: %s", "\n"),
		"a Markdown table":       "| Name | Value |\n|---|---|\n" + each(h, "| %s | %s |", "\n"),
		"a log's lines":          each(h, "web-1  | 2027-01-02T09:00:00Z INFO %s: %s", "\n"),
		"curly quotes":           strings.ReplaceAll(lines(h), `"`, "”"),
		"tabs":                   each(h, "%s\t%s", "\n"),
		"equals signs":           each(h, "%s=%s", "\n"),
		"variables":              each(renamed(h, asVariable), "%s=%s", "\n"),
		"HTTP/2":                 ":authority: " + h[0].Value + "\n" + lines(lower[1:]),
		"Chrome":                 ":authority\n" + h[0].Value + "\n" + each(lower[1:], "%s\n%s", "\n"),
		"Chrome, with colons":    "Response Headers\naccept:\nnone\nRequest Headers\n" + each(lower, "%s:\n%s", "\n"),
		"Firefox":                each(h, "%s\n\t%s", "\n"),
		"Firefox's JSON":         `{"Request Headers (1 kB)":{"headers":[` + each(h, `{"name":%q,"value":%q}`, ",") + `]}}`,
		"JSON":                   "{" + each(lower, "%q: %q", ",\n") + "}",
		"JSON without braces":    each(lower, "%q: %q", ",\n"),
		"JSON lists":             "{" + each(h, "%q:[%q]", ",") + "}",
		"JSON pairs":             "[" + each(h, "[%q,%q]", ",") + "]",
		"JSON lines of text":     "[" + strconv.Quote(lines(h[:1])) + "," + strings.ReplaceAll(strconv.Quote(lines(h[1:])), `\n`, `","`) + "]",
		"rawHeaders":             "[" + each(h, "%q,%q", ",") + "]",
		"JSON after a prefix":    `2027-01-02 09:00:00 INFO headers={` + each(lower, "%q:%q", ",") + "}",
		"JSON in a string":       `{"level":"info","msg":` + strconv.Quote("headers {"+each(lower, "%q:%q", ",")+"}") + "}",
		"lines in a string":      `{"msg":` + strconv.Quote(lines(h)) + "}",
		"Node":                   "{\n  host: '" + h[0].Value + "',\n" + each(lower[1:], "  '%s': '%s'", ",\n") + "\n}",
		"Node in colour":         "Headers {\n" + each(lower, "  \x1b[32m'%s'\x1b[39m: \x1b[32m'%s'\x1b[39m", ",\n") + "\n}",
		"Node's Map":             "Headers(5) {\n" + each(lower, "  '%s' => '%s'", ",\n") + ",\n  [immutable]: true\n}",
		"Node's rawHeaders":      "[\n" + each(h, "  '%s',\n  '%s'", ",\n") + "\n]",
		"Node's entries":         "[\n" + each(h, "  [\n    '%s',\n    '%s'\n  ]", ",\n") + "\n]",
		"Python":                 "{" + each(h, "'%s': '%s'", ", ") + "}",
		"Python's pprint":        "{" + strings.Replace(each(h, "'%s': '%s'", ",\n "), `" "`, "\" '\n     '\"", 1) + "}",
		"Flask":                  "EnvironHeaders([" + each(h, "('%s', '%s')", ", ") + "])",
		"ASGI":                   "[" + each(lower, "(b'%s', b'%s')", ", ") + "]",
		"aiohttp":                "<CIMultiDictProxy(" + each(h, "'%s': '%s'", ", ") + ")>",
		"WSGI":                   "{'wsgi.version': (1, 0), " + each(renamed(h, asVariable), "'%s': '%s'", ", ") + "}",
		"Ruby":                   "{" + each(h, "%q=>%q", ", ") + "}",
		"PHP":                    "Array\n(\n" + each(h, "    [%s] => %s", "\n") + "\n)",
		"Go %v":                  fmt.Sprint("2027/01/02 09:00:00 ", header),
		"Go %#v":                 fmt.Sprintf("%#v", header),
		"Go %+v":                 fmt.Sprintf("%+v", &http.Request{Host: h[0].Value, Header: h[1:].Parsed().AddTo(nil)}),
		"Go's slog":              "level=INFO msg=request headers=" + strconv.Quote(fmt.Sprint(header)),
		"Java":                   "{" + each(lower, "%s=%s", ", ") + "}",
		"Java's lists":           "{" + each(h, "%s=[%s]", ", ") + "}",
		"Spring":                 "headers=[" + each(lower, `%s:"%s"`, ", ") + "]",
		"nginx":                  `127.0.0.1 - - [02/Jan/2027:09:00:00 +0000] 403 http_referer="-" ` + strings.Join(nginx, " "),
		"nginx's debug log":      each(h, `2027/01/02 09:00:00 [debug] 7#7: *1 http header: "%s: %s"`, "\n"),
		"Envoy":                  each(lower, "'%s', '%s'", "\n"),
		"curl's options":         each(h, "-H '%s: %s'", " \\\n"),
		"Cloudflare's Logpush":   `{"ClientRequestHost":"` + h[0].Value + `","RequestHeaders":{` + each(lower[1:], "%q:%q", ",") + "}}",
	}
}

func TestHeadersAloneAreJudgedAsFarAsTheyShow(t *testing.T) {
	const agent = `sig1="https://agent.example"`
	headers := fields("Host", "shop.example", "Accept", "text/html, */*;q=0.8", "Signature-Agent", agent)
	covered := []string{`"@authority": shop.example`, `"accept": text/html, */*;q=0.8`, `"signature-agent";key="sig1": "https://agent.example"`}
	valid, withPath := signing(t, headers, botParams, covered...), signing(t, headers, botParams, append(covered, `"@path": /stock`)...)
	needingPath, o := dumps(withPath), twoKeys(t)
	for name, text := range dumps(valid) {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, explained(t, text, o, explain.Sound), "signed by Web Bot Auth")
			assert.Contains(t, explained(t, needingPath[name], o, explain.Unjudged), `covers "@path", and the capture lacks the request line`)
			explained(t, "GET /stock\n"+needingPath[name], o, explain.Sound)
		})
	}

	explained(t, strings.Replace(lines(valid), "shop.", "other.", 1), o, explain.Stopped)
	for missing, text := range map[string]string{
		"lacks the Host header": lines(valid[1:]),
		"lacks that header":     lines(append(valid[:1:1], valid[2:]...)),
		"lacks Signature or":    lines(valid[:4]),
		"shortened or masked":   lines(valid[:4]) + "\nSignature: sig1=:rT6T…",
	} {
		assert.Contains(t, explained(t, text, o, explain.Unjudged), missing)
	}
}

func TestWholeRequestsAsToolsRecordThem(t *testing.T) {
	const url, body = "https://shop.example/cart?sku=A%201", `{"note":"it's é"}`
	h := signing(t, fields("Content-Type", "application/json", "Content-Digest", forge.ContentDigest([]byte(body))), plainParams,
		`"@method": POST`, `"@target-uri": `+url, `"content-type": application/json`, `"content-digest": `+forge.ContentDigest([]byte(body)))
	object, quoted := "{"+each(h, "%q: %q", ",\n")+"}", strconv.Quote(body)
	withHost := append(fields("Host", "shop.example"), h...)
	entry := `{"request":{"method":"POST","url":"` + url + `#top","headers":[{"name":":authority","value":"shop.example"},` +
		each(h, `{"name":%q,"value":%q}`, ",") + `],"postData":{"text":` + quoted + `}},"response":{"status":401,"headers":[]}}`
	cmd := strings.NewReplacer(`"`, `^\^"`, "%", "^%", "{", "^{", "}", "^}")
	powerShell := strings.NewReplacer(`\"`, "`\"")

	o := twoKeys(t)
	for name, text := range map[string]string{
		"HAR":               `{"log":{"entries":[{"request":{"method":"GET","url":"https://a.example/","headers":[{"name":"a","value":"b"}]}},` + entry + `]}}`,
		"an entry of a HAR": entry,
		"copy as fetch":     `fetch("` + url + `", {"headers": ` + object + `, "referrer": "https://a.example/", "body": ` + quoted + `, "method": "POST"});`,
		"copy as cURL":      "curl '" + url + "' \\\n" + each(h, "  -H '%s: %s'", " \\\n") + ` \` + "\n" + `  --data-raw $'{"note":"it\'s \u00e9"}'`,
		"cURL for cmd": `curl ^"` + cmd.Replace(url) + "^\" ^\r\n" + `  -H ^"` + strings.ReplaceAll(cmd.Replace(lines(h)), "\n", "^\" ^\r\n  -H ^\"") +
			`^" --data-raw ^"` + cmd.Replace(body) + `^"`,
		"curl, tersely": "curl -sXPOST --url=https://u:p@shop.example:443/a/../cart?sku=A%201 " + each(h[1:], "-H'%s: %s'", " ") + " --json " + quoted,
		"PowerShell": powerShell.Replace("Invoke-WebRequest -UseBasicParsing -Uri \"" + url + "\" `\n-Method \"POST\" `\n-Headers @{\n" +
			each(h[1:], "%q=%q", "\n") + "\n} `\n-ContentType \"application/json\" `\n-Body " + quoted),
		"wrangler tail": `{"outcome":"ok","event":{"request":{"url":"` + url + `","method":"POST","body":` + quoted + `,"headers":` + object + `}}}`,
		"API Gateway": `{"httpMethod":"POST","rawPath":"/cart","rawQueryString":"sku=A%201","headers":{` + each(withHost, "%q:%q", ",") +
			`},"isBase64Encoded":true,"body":"` + base64.StdEncoding.EncodeToString([]byte(body)) + `"}`,
		"Python's debug log": "send: b" + strconv.Quote("POST /cart?sku=A%201 HTTP/1.1\r\n"+each(withHost, "%s: %s\r\n", "")+"\r\n"+body),
		"HTTP/2 lines":       ":method: POST\n:scheme: https\n:authority: shop.example\n:path: /cart?sku=A%201\n" + lines(h) + "\n\n" + body + "\n",
		"a final newline":    "POST " + url + "\n" + lines(h) + "\n\n" + body + "\r\n",
		"with its response":  "POST " + url + "\n" + lines(h) + "\n\n" + body + "\n\nHTTP/1.1 401 Unauthorized\nContent-Length: 2\n\nno",
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, explained(t, text, o, explain.Sound), "ok    the body matches its digest")
		})
	}
	text := "Request URL: " + url + "\nRequest Method: POST\nStatus Code: 401\nRequest Headers\n" + lines(h)
	assert.Contains(t, explained(t, text, o, explain.Sound), "the body was not checked")
}

func TestASignedResponseNeedsTheRequestThatItCovers(t *testing.T) {
	const body = "in stock\n"
	digest := forge.ContentDigest([]byte(body))
	h := signing(t, fields("Content-Digest", digest), plainParams, `"@status": 200`, `"@path";req: /stock`, `"content-digest": `+digest)
	asked := "* Connected to shop.example port 443\n> GET /stock HTTP/2\r\n> Host: shop.example\r\n> \r\n* Request completely sent off\n"
	answer := "< HTTP/2 200 \r\n" + each(h, "< %s: %s\r\n", "") + "< \r\n{ [9 bytes data]\n" + body + "* Connection #0 to host shop.example left intact\n"
	moved := "> GET /old HTTP/1.1\n> Host: shop.example\n>\n< HTTP/1.1 301 Moved\n< Location: /stock\n<\n"
	o := twoKeys(t)

	assert.Contains(t, explained(t, moved+asked+answer, o, explain.Sound), "ok    the body matches")
	explained(t, "GET /stock HTTP/1.1\n\nHTTP/1.1 200 OK\n"+lines(h)+"\n\n"+body, o, explain.Sound)
	explained(t, strings.Replace(asked, "/stock", "/other", 1)+answer, o, explain.Stopped)
	explained(t, asked+strings.Replace(answer, "in stock", "sold out", 1), o, explain.Stopped)
	assert.Contains(t, explained(t, answer, o, explain.Unjudged), "lacks the request that it answers")
	assert.Contains(t, explained(t, lines(h), o, explain.Unjudged), "lacks the status line")
}
