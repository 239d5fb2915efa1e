package examine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// misspelling is a mistake in one of the two signature fields, and how to correct it.
type misspelling struct {
	field, name, fix string
	// wrong matches it. A match of a whole quoted string, which the pattern did not ask for, is left alone.
	wrong   *regexp.Regexp
	correct func(groups []string) string
}

func outsideStrings(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(` + pattern + `)|"(?:[^"\\]|\\.)*"`)
}

const (
	inputField     = httpsig.FieldSignatureInput
	signatureField = httpsig.FieldSignature
	labelFix       = "both fields are Dictionaries, whose members start with the same label in lower case, such as sig1="
	bytesFix       = "the signature is standard base64 between colons"
)

// misspellings are corrected in this order.
var misspellings = []misspelling{
	{inputField, "writes single quotes", `a String is between two " characters`,
		outsideStrings(`'([^'"]*)'`), func(g []string) string { return `"` + g[2] + `"` }},
	{inputField, "leaves the label out of Signature-Input", labelFix, outsideStrings(`^\(`), func([]string) string { return "sig1=(" }},
	{signatureField, "leaves the label out of Signature", labelFix,
		outsideStrings(`^:?[\w+/-]{40,}=*:?$`), func(g []string) string { return "sig1=" + g[1] }},
	{inputField, "writes a capital letter in a label", labelFix, outsideStrings(`[\w.*-]+=\(`), lowered},
	{signatureField, "writes a capital letter in a label", labelFix, outsideStrings(`(?:^|,\s*)[\w.*-]{1,39}=`), lowered},
	{inputField, "writes a capital letter in a parameter's name", "the keys of a Structured Field are in lower case (RFC 9651, 3.1.2)",
		outsideStrings(`;\s*[\w.*-]+`), lowered},
	{inputField, "puts spaces in the wrong places in Signature-Input", "there is no space before ; or on either side of =",
		outsideStrings(`\s+;|\s*=\s*`), func(g []string) string { return strings.TrimSpace(g[1]) }},
	{inputField, "puts commas between the components", "components are separated by one space",
		regexp.MustCompile(`(\([^()]*\))`), func(g []string) string { return commas.ReplaceAllString(g[1], " ") }},
	{inputField, "leaves the quotes off the components", "each component is a String, in double quotes",
		outsideStrings(`=\([^"()]+\)`), func(g []string) string { return bareWord.ReplaceAllString(g[1], `"$0"`) }},
	{inputField, "puts commas between the parameters", "each parameter follows a semicolon",
		outsideStrings(`,\s*((?:created|expires|keyid|alg|nonce|tag)=)`), func(g []string) string { return ";" + g[2] }},
	{inputField, "ends Signature-Input with a separator", "nothing follows the last parameter",
		outsideStrings(`[;,]$`), func([]string) string { return "" }},
	{inputField, "writes a time that is not an Integer", "created and expires are whole seconds, without quotes",
		outsideStrings(`(;\s*(?:created|expires)=)["@]?(\d+)(?:\.\d+)?"?`), func(g []string) string { return g[2] + g[3] }},
	{inputField, "leaves the quotes off a parameter", "keyid, alg, nonce and tag are Strings, in double quotes",
		outsideStrings(`(;\s*(?:keyid|alg|nonce|tag)=)([^";,]+)`), func(g []string) string { return g[2] + `"` + g[3] + `"` }},
	{signatureField, "leaves the colons off the signature", bytesFix,
		regexp.MustCompile(`(="?([\w+/-]{40,}=*)"?)`), func(g []string) string { return "=:" + g[2] + ":" }},
	{signatureField, "encodes in base64url", bytesFix, regexp.MustCompile(`(:[\w+/-]+=*:)`),
		func(g []string) string { return strings.NewReplacer("-", "+", "_", "/").Replace(g[1]) }},
	{signatureField, "leaves out the padding", bytesFix, regexp.MustCompile(`(:([\w+/]+)=*:)`),
		func(g []string) string { return ":" + g[2] + strings.Repeat("=", (4-len(g[2])%4)%4) + ":" }},
}

var (
	commas   = regexp.MustCompile(`\s*,\s*`)
	bareWord = regexp.MustCompile(`[@\w-]+`)
	label    = regexp.MustCompile(`^[^=]*`)
	cavage   = regexp.MustCompile(`(?i)\bkeyId="[^"]*"\s*,.*\bsignature="|\bsignature="[^"]*"\s*,.*\bkeyId="`)
)

func lowered(groups []string) string { return strings.ToLower(groups[1]) }

func isCavage(signature string) bool { return cavage.MatchString(signature) }

// respell corrects the signature fields of a message, which cannot be read. If they then
// can, it returns the signatures and what was wrong, and adds examples to the detail.
func respell(m *forge.Message, detail *string) ([]httpsig.Signature, *suite.Mistake) {
	fields := map[string]string{inputField: m.Headers.Get(inputField), signatureField: m.Headers.Get(signatureField)}
	switch {
	case fields[inputField] == "" && isCavage(fields[signatureField]):
		return nil, &suite.Mistake{Name: "signs by draft-cavage, not RFC 9421", Fix: "send Signature-Input and Signature as RFC 9421 has them"}
	case slices.Contains([]string{"undefined", "null", "None", "[object Promise]"}, fields[signatureField]):
		return nil, &suite.Mistake{Name: "sends the text of a missing value as its signature", Fix: "set both fields from the signer's result"}
	case len(fields[inputField])+len(fields[signatureField]) > httpsig.MaxHeadBytes:
		return nil, nil
	}

	var made forge.Mistakes
	var examples []string
	note := func(name, fix, wrong, right string) {
		if !slices.Contains(made.Names(), name) {
			made, examples = append(made, forge.Mistake{Name: name, Fix: fix}), append(examples, fmt.Sprintf("%.40s should be %.40s", wrong, right))
		}
	}
	for _, s := range misspellings {
		fields[s.field] = s.wrong.ReplaceAllStringFunc(fields[s.field], func(match string) string {
			groups := s.wrong.FindStringSubmatch(match)
			if groups == nil || groups[1] == "" || s.correct(groups) == match {
				return match
			}
			note(s.name, s.fix, strings.TrimLeft(match, "; "), strings.TrimLeft(s.correct(groups), "; "))
			return s.correct(groups)
		})
	}
	if ours, theirs := label.FindString(fields[inputField]), label.FindString(fields[signatureField]); ours != theirs &&
		!strings.Contains(fields[signatureField], ",") {
		note("labels the two signature fields differently", labelFix, theirs, ours)
		fields[signatureField] = ours + strings.TrimPrefix(fields[signatureField], theirs)
	}

	for name, value := range fields {
		m.Headers.Set(name, value)
	}
	signatures, err := httpsig.Signatures(m.Parsed())
	if err != nil || made == nil {
		return nil, nil
	}
	*detail += "; the signature is misspelt: " + strings.Join(examples, ", and ") + ". The rest is judged as if it were spelt so"
	return signatures, made.Cause()
}

// meant gives the registered name for which signers write another, once it is in lower case and has only letters.
var meant = map[string]string{
	"keyid": "keyid", "kid": "keyid", "key": "keyid", "algorithm": "alg", "algo": "alg", "create": "created", "createdat": "created",
	"creation": "created", "iat": "created", "expire": "expires", "expired": "expires", "expiry": "expires", "expiresat": "expires",
	"exp": "expires", "expiration": "expires", "nounce": "nonce", "tags": "tag",

	"@method": "@method", "@requestmethod": "@method", "@targeturi": "@target-uri", "@targeturl": "@target-uri", "@uri": "@target-uri",
	"@url": "@target-uri", "@authority": "@authority", "@host": "@authority", "@path": "@path", "@query": "@query", "@scheme": "@scheme",
	"@queryparam": "@query-param", "@queryparams": "@query-param", "@requesttarget": "@request-target", "@status": "@status",
}

var notLetter = regexp.MustCompile(`[^@a-z]`)

func meantBy(name string) string { return meant[notLetter.ReplaceAllString(strings.ToLower(name), "")] }

// misspeltParameters warns of a parameter that no verifier will read, where the one that it resembles is absent.
func (s Signed) misspeltParameters() (checks []suite.Check) {
	for _, param := range s.Params {
		right := meantBy(param.Name)
		for _, registered := range []string{"created", "expires", "keyid", "nonce"} {
			if oneSlipFrom(param.Name, registered) {
				right = registered
			}
		}
		if right != "" && s.Params.Get(right) == nil {
			checks = append(checks, suite.Check{
				Name: "its parameters have their registered names", Outcome: suite.CheckWarns,
				Detail:  fmt.Sprintf("it has %s and no %s", param.Name, right),
				Mistake: &suite.Mistake{Name: "misspells the parameter " + right, Fix: "a verifier reads it only if it is spelt " + right},
			})
		}
	}
	return checks
}

// oneSlipFrom reports whether two words differ by one letter that is changed, added or left out, or by two that are swapped.
func oneSlipFrom(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && b == a[1:]+a[:1]
}

// misnamedComponent returns the mistake of a component that has no value as it is spelt, but resembles one that has.
func (s Signed) misnamedComponent(detail *string) *suite.Mistake {
	for _, c := range s.Components {
		right := strings.ToLower(c.Name)
		if s.Message.Header.Values(right) == nil {
			right = meantBy("@" + strings.TrimPrefix(right, "@"))
			if field := strings.NewReplacer("@", "", "_", "-").Replace(strings.ToLower(c.Name)); right == "" && s.Message.Header.Values(field) != nil {
				right = field
			}
		}
		if right != "" && right != c.Name && c.Name != "host" {
			*detail += fmt.Sprintf("; %.80q should be %q", c.Name, right)
			return &suite.Mistake{Name: "misspells a component", Fix: "a component is a field's name in lower case, or a registered name with its @"}
		}
	}
	return nil
}
