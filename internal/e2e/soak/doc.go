// Package soak holds the tests of the built programs under load and faults.
// They are brief in `make test`, and `make soak` runs them at full length.
package soak
