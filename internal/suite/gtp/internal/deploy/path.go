package deploy

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// UsualPath is that of a case that is not about its path. It stands for a route's.
const UsualPath = "/api/turn"

// Under puts a path under a base path. Text that is no path stays as it is.
func Under(base, path string) string {
	if !strings.HasPrefix(path, "/") {
		return path
	}
	return base + path
}

// Respell writes a route as a case has written [UsualPath]: with the same query,
// and odd in the same way. Any other path stays as it is.
func Respell(written, route string) string {
	if !carrier.SamePath(written, UsualPath) {
		return written
	}
	spelled, _, _ := strings.Cut(written, "?")
	path, _, _ := strings.Cut(route, "?")
	last, slash := len(path)-1, strings.LastIndexByte(path, '/')
	switch {
	case strings.Contains(spelled, UsualPath):
		path = strings.Replace(spelled, UsualPath, path, 1)
	case strings.Contains(spelled, "%") && last > slash && !strings.Contains(path[slash:], "%"):
		path = fmt.Sprintf("%s%%%02X", path[:last], path[last])
	case strings.Contains(spelled, "/../"):
		path = path[:slash] + "/x/.." + path[slash:]
	case strings.Contains(spelled, "/./"):
		path = path[:slash] + "/." + path[slash:]
	case strings.Contains(spelled, "//"):
		path = path[:slash] + "/" + path[slash:]
	default:
		path = strings.ToUpper(path)
	}
	return carrier.JoinQuery(carrier.JoinQuery(path, route), written)
}

var oddPath = regexp.MustCompile(`%|//|/\.|[^\w/.?=&-]`)

// IsOddPath reports whether a proxy might decode, clean or refuse a request target.
func IsOddPath(target string) bool { return oddPath.MatchString(target) }

// Rewrites lists what a proxy or a mounted router is likely to make of a request target.
func Rewrites(target string) []string {
	path, _, _ := strings.Cut(target, "?")
	guesses := []string{"/" + target[len(path):], "/api" + target}
	for i := 1; i < len(path); i++ {
		if rest := target[i:]; path[i] == '/' {
			guesses = append(guesses, rest, "/"+rest, "/api"+rest)
		}
	}
	return guesses
}
