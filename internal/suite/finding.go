package suite

import "strings"

// FindingTopic is the topic in the id of each case that the fuzzer saves.
const FindingTopic = "/fuzz/"

// RaceTries is how often a finding about a race is run before the target counts as right.
const RaceTries = 5

// IsFinding reports whether an id is that of a case which the fuzzer has saved.
func IsFinding(id string) bool { return strings.Contains(id, FindingTopic) }
