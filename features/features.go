// Package features embeds the Gherkin scenarios, a folder for each suite.
//
// A file is one topic, and each Rule in it one sentence of the protocol. A scenario,
// or a row of its examples, is one case, with the id SUITE/TOPIC/NAME. The steps
// are defined by the suite's package under internal/suite.
package features

import "embed"

// FS holds SUITE/TOPIC.feature, and SUITE/profile/TOPIC.feature for the scenarios that run under every profile.
//
//go:embed */*.feature */*/*.feature
var FS embed.FS
