package gtp

import (
	"encoding/hex"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The files of a fixtures folder that are GTP's.
const (
	substrateFile = "substrate.json"
	keysFile      = "keys.json"
)

func privateKeyFile(driver string) string { return filepath.Join(suite.PrivateDir, driver+".pem") }

// keyFiles returns the drivers' keys, for an application that keeps them in a database and for its signers.
func keyFiles(env *suite.Env) []suite.File {
	keys := env.Keys
	files := []suite.File{
		{Path: keysFile, Text: keyTable(keys, false)},
		{Path: filepath.Join(suite.PrivateDir, keysFile), Text: keyTable(keys, true)},
	}
	for name := range Drivers {
		files = append(files, suite.File{Path: privateKeyFile(name), Text: []byte(forge.PrivatePEM(keys.Private(name)))})
	}
	return files
}

// keyRow is one key in each form that an application may keep in its database.
type keyRow struct {
	KeyID      string `json:"keyid"`
	DriverID   string `json:"driverId,omitempty"`
	DriverType string `json:"driverType,omitempty"`
	// PEM is SPKI for a public key and PKCS #8 for a private one.
	PEM string `json:"pem"`
	// Hex and Base64 are the 32 raw bytes: the public key, or the private key's seed.
	Hex    string      `json:"hex"`
	Base64 []byte      `json:"base64"`
	JWK    httpsig.JWK `json:"jwk"`
}

// keyTable lists the registered keys, either public or private.
func keyTable(keys *core.Keys, private bool) []byte {
	var rows []keyRow
	for _, name := range slices.Sorted(maps.Keys(Drivers)) {
		driver, public, key := Drivers[name], keys.Public(name), forge.DeriveKey(keys, name, httpsig.Ed25519)
		row := keyRow{KeyID: driver.KeyID, DriverID: driver.ID, DriverType: driver.Type, PEM: forge.PublicPEM(public), Base64: public, JWK: key.JWK()}
		if private {
			row.PEM, row.Base64, row.JWK = forge.PrivatePEM(key.Private), keys.Private(name).Seed(), key.PrivateJWK()
		}
		row.JWK.Kid = driver.KeyID
		row.Hex = hex.EncodeToString(row.Base64)
		rows = append(rows, row)
	}
	text, _ := json.MarshalIndent(rows, "", "  ") // strings and bytes always encode
	return append(text, '\n')
}
