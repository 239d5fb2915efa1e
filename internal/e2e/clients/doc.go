// Package clients tests the runner on real clients: right ones, published ones, and ones with a fault put in.
package clients
