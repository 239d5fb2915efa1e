package casefile_test

import (
	"fmt"
	"log"

	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func ExampleTranscribe() {
	selections, err := runner.Select(runner.Filter{IDs: []string{"gtp/envelope/plainest"}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	file, err := casefile.Transcribe(selections[0].Suite, core.Settings{}, selections[0].Cases)
	if err != nil {
		log.Fatal(err)
	}
	x := file.Cases[0].Exchanges[0]
	fmt.Println(x.Op, "at", x.Now, "must be", x.Want[0].Verdict)
	// Output: verify at 1798880400000 must be accepted
}
