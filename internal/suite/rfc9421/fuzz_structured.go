package rfc9421

import (
	"strconv"
	"strings"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// member is a member of a List or a Dictionary as gofuzz fills it in, spelled in any of the ways that parse.
type member struct {
	Key    memberKey
	Items  []item
	Inner  bool
	Params params
}

type item struct {
	Value  bareItem
	Params params
}

type (
	memberKey string
	bareItem  string
	params    string
)

const someBytes = ":dGVh:"

var (
	memberKeys = []string{"a", "b", "*c", "d-1.e_", "constructor"}
	edgeItems  = strings.Fields(`?0 ?1 0 -0 007 -1 999999999999999 1.0 1.50 -0.0 0.001 -0.5 999999999999.999 a A *t/x:y :: "" ` + someBytes)
)

func (k *memberKey) Fuzz(c gofuzz.Continue) { *k = memberKey(grammar.Pick(c, memberKeys...)) }

func (b *bareItem) Fuzz(c gofuzz.Continue) {
	*b = bareItem(grammar.Pick(c, edgeItems...))
	if c.Intn(4) == 0 {
		*b = bareItem(strconv.Quote(grammar.From(c, grammar.Words, []string{" ", "  ", ",", ";", "=", `"`, `\`, "(", ")"})))
	}
}

func (p *params) Fuzz(c gofuzz.Continue) {
	for *p = ""; c.Intn(4) == 0; {
		var value bareItem
		c.Fuzz(&value)
		*p += params(grammar.Pick(c, ";", "; ") + grammar.Pick(c, memberKeys...) + grammar.Pick(c, "", "="+string(value), "="+string(value)))
	}
}

func (i item) String() string { return string(i.Value) + string(i.Params) }

func (m member) text(c gofuzz.Continue) string {
	if !m.Inner && len(m.Items) > 0 {
		return m.Items[0].String()
	}
	items := make([]string, len(m.Items))
	for i, item := range m.Items {
		items[i] = item.String()
	}
	return grammar.Pick(c, "(", "( ") + strings.Join(items, grammar.Pick(c, " ", "  ")) + ")" + string(m.Params)
}

// structured returns a Structured Field of a type, now and then with a character too many.
func structured(c gofuzz.Continue, fieldType string) string {
	var text string
	if httpsig.FieldType(fieldType) == httpsig.Item {
		var only item
		c.Fuzz(&only)
		text = only.String()
	} else {
		var members []member
		c.Fuzz(&members)
		texts := make([]string, len(members))
		for i, m := range members {
			texts[i] = m.text(c)
			if httpsig.FieldType(fieldType) == httpsig.Dictionary {
				texts[i] = string(m.Key) + grammar.Pick(c, "="+texts[i], "="+texts[i], "="+texts[i], string(m.Params))
			}
		}
		text = strings.Join(texts, grammar.Pick(c, ",", ", ", " ,\t"))
	}
	if c.Intn(6) == 0 {
		return change{Text: grammar.Pick(c, ",", ";", "=", " ", "\t", ".", "0", "A", `"`, `\`, "(", ")"), N: c.Int()}.Splice(text)
	}
	return text
}
