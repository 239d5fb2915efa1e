// Package core holds the types that a caller of package runner needs.
//
// [Options] and a [Deployment] say how to test a [Target]. A [Report] or a [Matrix]
// holds a [Result] for each case. A [Library] is Go code that answers an adapter's operations.
package core
