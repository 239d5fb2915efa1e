// Package target holds what the kinds of target share, and has a package below it for each kind.
//
// A kind implements [core.Target] for one [core.Carrier]. It carries bytes and
// knows no suite. One whose process serves many cases need only say how to
// launch that process: [Servers] does the rest.
//
// The tests here run every kind through the engine, on real processes and sockets that misbehave.
package target
