package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// nonceFile returns the file that GTP_NONCES names, or else the user's own, whose folder it makes.
func nonceFile(substrate gtp.Substrate) (string, error) {
	if named := os.Getenv("GTP_NONCES"); named != "" {
		return named, nil
	}
	state, err := stateDir()
	if err != nil {
		return "", err
	}
	dir, name := filepath.Join(state, "gtp-check"), "nonces.json"
	if substrate.Clock != nil { // a frozen clock would prune nonces that are live by the real one
		name = fmt.Sprintf("nonces-at-%d.json", substrate.Clock().UnixMilli())
	}
	return filepath.Join(dir, name), os.MkdirAll(dir, 0o700)
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // LocalAppData
	case "darwin":
		return os.UserConfigDir() // Application Support
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
