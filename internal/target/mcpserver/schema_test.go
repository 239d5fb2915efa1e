package mcpserver

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASchemaTellsWhatFitsFromWhatDoesNot(t *testing.T) {
	const number = `{"type":"number"}`
	for _, c := range []struct{ schema, fits, misfits string }{
		{`{"required":["a"]}`, `{"a":null}`, `{}`},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","properties":{"a":{"items":[` + number + `]}}}`, `{"a":[1,""]}`, `{"a":[""]}`},
		{`{"$schema":"https://json-schema.org/draft/2019-09/schema","additionalProperties":false}`, `{}`, `{"a":1}`},
		{`{"$id":"Tool","properties":{"a":{"$ref":"#/$defs/b~1%20c"}},"$defs":{"b/ c":` + number + `}}`, `{"a":1}`, `{"a":""}`},
		{`{"properties":{"next":{"anyOf":[{"type":"null"},{"$ref":"#"}]},"a":` + number + `}}`, `{"next":{"next":null}}`, `{"next":{"a":""}}`},
		{`{"properties":{"a":{"multipleOf":0.01},"b":{"multipleOf":5}}}`, `{"a":19.99,"b":10}`, `{"b":11}`},
		{`{"additionalProperties":false}`, `[]`, `{"a":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `}`},
	} {
		s := newSchema([]byte(c.schema))
		assert.Empty(t, s.misfit([]byte(c.fits)), c.schema)
		assert.NotEmpty(t, s.misfit([]byte(c.misfits)), c.schema)
	}
}

func TestASchemaThatWouldNeverEndIsNotUsed(t *testing.T) {
	var doubling []string
	for i := range 15 {
		doubling = append(doubling, fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1))
	}
	for _, text := range []string{
		``, `null`, `{"$ref":"#"}`, `{"$REF":"#"}`, `{"$ref":"#/not"}`, `{"$ref":"file:///schema.json"}`, `{"allOf":[null]}`,
		`{"$anchor":"a","$ref":"#a"}`, `{"$dynamicAnchor":"a","$dynamicRef":"#a"}`, `{"$id":"urn:a","$ref":"urn:a"}`,
		`{"properties":{"a":{"$ref":"#/$defs/b"}},"$defs":{"b":{"not":{"$ref":"#/properties/a"}}}}`,
		`{"anyOf":[{"$ref":"#"}]}`, `{"oneOf":[{"$ref":"#"}]}`, `{"if":{"$ref":"#"}}`, `{"if":true,"then":{"$ref":"#"}}`,
		`{"if":false,"else":{"$ref":"#"}}`, `{"dependentSchemas":{"a":{"$ref":"#"}}}`, `{"dependencies":{"a":{"$ref":"#"}}}`,
		`{"$ref":"#/$defs/0","$defs":{` + strings.Join(doubling, ",") + `,"15":{}}}`,
	} {
		assert.Nil(t, newSchema([]byte(text))(), text)
	}
	ownBase := newSchema([]byte(`{"required":["b"],"properties":{"a":{"$id":"urn:a","$ref":"#"}}}`))
	assert.NotEmpty(t, ownBase.misfit([]byte(`{"a":{},"b":1}`)))
}
