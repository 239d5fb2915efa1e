// Package deployed has no code. Its tests run the suites and the fuzzer on
// applications as they are really deployed: with routes or tools of their own,
// behind nginx and TLS, on several workers.
package deployed
