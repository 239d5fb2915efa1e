package vectors_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/gtp-conform/gtp-conform/vectors"
)

// A test of your own can read the vectors without the runner.
func Example() {
	text, err := vectors.FS.ReadFile("gtp.json")
	if err != nil {
		log.Fatal(err)
	}
	var file struct {
		Cases []struct {
			ID        string
			Exchanges []struct {
				Op    string
				Input json.RawMessage // what to give your verifier
				Want  []struct{ Verdict string }
			}
		}
	}
	if err := json.Unmarshal(text, &file); err != nil {
		log.Fatal(err)
	}
	for _, c := range file.Cases {
		if c.ID == "gtp/envelope/plainest" {
			fmt.Println(c.Exchanges[0].Op, "must give", c.Exchanges[0].Want[0].Verdict)
		}
	}
	// Output: verify must give accepted
}
