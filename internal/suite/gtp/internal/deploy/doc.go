// Package deploy translates between the fixtures and a real deployment.
//
// Cases are written for a target made for testing, which has the fixtures'
// capabilities, takes any body and answers on any path. A deployment has its own
// routes or tools, with their own names and schemas, behind a proxy.
//
//   - A [Mapping] gives each of those an entry of the fixture catalog.
//   - A [Grafter] joins a case's body to a sample that the application accepts.
//   - [Respell] writes a route's path in the odd way that a case needs.
//   - [Intercepted] and [Hint] tell a gate's answer from a proxy's or the application's.
package deploy
