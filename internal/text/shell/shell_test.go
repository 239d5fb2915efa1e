package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/text/shell"
)

func TestTheShellReadsItBack(t *testing.T) {
	words := []string{"", "plain", "$(echo no)", "a\nb"}
	for c := ' '; c <= '~'; c++ {
		words = append(words, string(c), string(c)+"a"+string(c))
	}
	script := []string{`printf '%s\0'`}
	for _, word := range words {
		script = append(script, shell.Quote(word))
	}
	out, err := exec.Command(testenv.Need(t, "sh"), "-c", strings.Join(script, " ")).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "\x00")+"\x00", string(out))
}
