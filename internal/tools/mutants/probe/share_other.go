//go:build !unix

package probe

import "errors"

func share(string) ([]byte, error) { return nil, errors.New("tracing mutants needs Linux or macOS") }
