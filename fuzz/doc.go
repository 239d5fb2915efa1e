// Package fuzz looks for inputs that a verifier gets wrong, beyond those that the scenarios list.
//
// It starts from a valid message and changes a few things, before and after
// signing. An oracle works out every answer that the protocol allows, and the
// engine sends the case and matches it like any other. Each wrong answer is
// confirmed, shrunk and grouped by cause into a [Finding].
//
// [Run] fuzzes any target for a time. [Test] lets `go test -fuzz` steer by the
// coverage of a Go library. This package's own tests hold the native fuzz
// targets of the project's parsers.
package fuzz
