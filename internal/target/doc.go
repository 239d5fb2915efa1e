// Package target has a package below it for each kind of target. Its tests run
// every kind through the engine, on real processes and sockets that misbehave.
package target
