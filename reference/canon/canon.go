// Package canon writes JSON in the canonical form of RFC 8785: no whitespace,
// members sorted by UTF-16 code units, and one spelling for each string and number.
package canon

import (
	"fmt"

	"github.com/gowebpki/jcs"
)

// JSON returns the canonical form of a JSON text.
func JSON(text []byte) ([]byte, error) {
	canonical, err := jcs.Transform(text)
	if err != nil {
		return nil, fmt.Errorf("no canonical form: %w", err)
	}
	return canonical, nil
}
