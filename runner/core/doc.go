// Package core holds the types that suites, targets and reports share.
//
// A [Suite] makes cases. A [Case] is plain data: a set-up, and exchanges whose
// payloads are recipes. Just before sending, a [Recipe] builds a [Message] for
// the target's [Carrier]. The [Target] carries it and knows nothing of any
// suite. The recipe reads the [Reply] as an [Answer], which is matched against
// each [Want] to give a [Result].
package core
