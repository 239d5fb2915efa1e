package main

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryHelpHasExamples(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		var help bytes.Buffer
		root := rootCommand()
		root.SetOut(&help)
		root.SetArgs(append(strings.Fields(cmd.CommandPath())[1:], "--help"))
		require.NoError(t, root.Execute())
		assert.Regexp(t, `(?s)\nExamples:\n.*`+cmd.CommandPath(), help.String(), cmd.CommandPath())
	})
}

func TestExamplesUseRealFlags(t *testing.T) {
	root := rootCommand()
	quoted, use := regexp.MustCompile(`'[^']*'`), regexp.MustCompile(`gtp-conform ([^|\n]*)`)
	eachCommand(root, func(cmd *cobra.Command) {
		for _, match := range use.FindAllStringSubmatch(quoted.ReplaceAllString(cmd.Example, "text"), -1) {
			words := strings.Fields(match[1])
			named, _, err := root.Find(words)
			require.NoError(t, err, match[0])
			for _, word := range words {
				if name, isFlag := strings.CutPrefix(word, "--"); isFlag {
					name, _, _ = strings.Cut(name, "=")
					assert.NotNil(t, named.Flag(name), "%s in %q", word, match[0])
				}
			}
		}
	})
}
