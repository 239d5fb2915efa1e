package gtp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// maxMaskDigits bounds the time spent reading a mask, and allows over 200,000 capabilities.
const maxMaskDigits = 1 << 16

// Mask is a set of capability bits, of any width. The zero Mask is empty.
type Mask struct{ bits big.Int }

// MaskOf returns the mask with the given bits set.
func MaskOf(bits ...int) Mask {
	var m Mask
	for _, bit := range bits {
		m.bits.SetBit(&m.bits, bit, 1)
	}
	return m
}

// Has reports whether bit is in the mask.
func (m Mask) Has(bit int) bool { return bit >= 0 && m.bits.Bit(bit) == 1 }

// Within reports whether every bit of m is in outer.
func (m Mask) Within(outer Mask) bool {
	var extra big.Int
	return extra.AndNot(&m.bits, &outer.bits).Sign() == 0
}

// UnmarshalJSON reads a whole non-negative number, or a decimal or 0x string.
func (m *Mask) UnmarshalJSON(text []byte) error {
	if len(text) > maxMaskDigits {
		return fmt.Errorf("a mask has more than %d digits", maxMaskDigits)
	}
	var digits string
	if !bytes.HasPrefix(text, []byte(`"`)) || json.Unmarshal(text, &digits) != nil {
		digits = string(text)
		// 6.0 and 1e3 are whole, but past 2^53 such a spelling has lost bits.
		if f, err := strconv.ParseFloat(digits, 64); err == nil && f == math.Trunc(f) && f <= 1<<53 && !isDigits(digits) {
			digits = strconv.FormatFloat(f, 'f', 0, 64)
		}
	}
	radix := 10
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "0x"); ok {
		digits, radix = hex, 16
	}
	var read Mask
	if _, ok := read.bits.SetString(digits, radix); !ok || strings.ContainsAny(digits, "+-") {
		return fmt.Errorf("the mask %.40s is not a whole non-negative number", text)
	}
	*m = read
	return nil
}
