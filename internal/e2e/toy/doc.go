// Package toy shows what a new protocol takes: one folder, which here is testdata/toy, and one line in the list of suites.
package toy
