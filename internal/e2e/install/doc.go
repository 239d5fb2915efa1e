// Package install holds the tests of what users build from a clone.
package install
