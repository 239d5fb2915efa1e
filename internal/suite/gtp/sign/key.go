package sign

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// NewKey writes a private key that only its owner can read, and returns the
// keyRegistry that holds its public half. It never replaces a file.
func NewKey(path string, driver gtp.Driver) ([]byte, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	t := Turn{Driver: driver}
	t.identify()
	if err := quotable(t.Driver.Type, t.Driver.ID, t.Driver.KeyID); err != nil {
		return nil, err
	}
	if err := textfile.Create(path, []byte(forge.PrivatePEM(private)), 0o600); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s is there already, and a key is never replaced", path)
	} else if err != nil {
		return nil, err
	}
	type entry struct {
		PublicKey  string `json:"publicKey"`
		DriverID   string `json:"driverId"`
		DriverType string `json:"driverType"`
	}
	return json.MarshalIndent(map[string]entry{t.Driver.KeyID: {forge.PublicPEM(public), t.Driver.ID, t.Driver.Type}}, "", "  ")
}
