// Package reports renders the results of a run or a matrix for people and for
// CI systems: [Terminal], [JSON], [JUnit], [Markdown], [HTML], and [Annotations]
// for GitHub Actions.
//
// Each takes a [core.Results], which is the report of one target or a matrix of
// several. Failures are grouped by likely cause, as [Causes] does.
//
// Whatever came from a target stays text in every format. A caller that prints
// parts of a result itself passes them through [Clean].
package reports
