// Package vectors embeds the golden vectors and the JSON Schemas.
//
// SUITE.json is the transcript of a suite's cases with the golden keys at a
// frozen clock, written by `make vectors`. A folder SUITE holds cases that start
// as vectors rather than as scenarios.
// The folder profiles holds the same for each built-in application profile.
// The folder schema describes both, and the adapter protocol and the JSON report.
package vectors

import "embed"

// FS holds this folder.
//
//go:embed *
var FS embed.FS

// Folders holds the JSON in the folders below this one. A program that uses only this links none of the golden vectors.
//
//go:embed */*.json
var Folders embed.FS
