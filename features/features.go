// Package features embeds the Gherkin scenarios, a folder for each suite.
package features

import "embed"

// FS holds SUITE/TOPIC.feature.
//
//go:embed */*.feature
var FS embed.FS
