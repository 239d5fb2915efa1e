package receipt

import (
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// inDepth describes the suite to package depth.
func inDepth() depth.Subject {
	plain := samples(carrier.Shape{})
	with := func(change func(*callRecipe)) suite.Recipe {
		call := valid("pay", "1")
		change(&call)
		return call
	}
	arguments := func(signed, sent string) suite.Recipe {
		return with(func(c *callRecipe) { c.Args, c.Receipt.Args = sent, signed })
	}
	subject := func(signed, sent string) suite.Recipe {
		return with(func(c *callRecipe) {
			c.Receipt.Before = []memberEdit{{"payload.subject", plainjson.Quote(signed)}}
			c.Receipt.After = []memberEdit{{"payload.subject", plainjson.Quote(sent)}}
		})
	}
	// The plain guard takes a receipt for 900 seconds.
	old := with(func(c *callRecipe) { c.Receipt.Created = -600_000 })

	return depth.Subject{
		Suite: Name, Valid: plain.Valid, Signed: depth.Rule{ID: "EP-23"},
		Stopped: append(plain.Stopped,
			suite.Sample{Fault: "a stale receipt is accepted", Recipe: with(func(c *callRecipe) { c.Receipt.Created = -3_600_000 })},
			suite.Sample{Fault: "a receipt for another tool is accepted", Recipe: with(func(c *callRecipe) { c.Receipt.Tool = "repay" })},
			suite.Sample{Fault: "a tool's tier is not enforced", Recipe: with(func(c *callRecipe) { c.Tool = "wire" })},
		),
		Parts: append(depth.JSONParts(depth.Rule{ID: "EP-27"}, arguments),
			depth.Part{Name: "payload", Noun: "the receipt's subject", Holds: depth.AnyText, Make: subject}),
		Replays: &depth.Replays{
			Rule: depth.Rule{ID: ruleOnce},
			WithNonce: func(suffix string) suite.Recipe {
				return with(func(c *callRecipe) {
					c.Receipt.Before = []memberEdit{{"payload.receipt_id", plainjson.Quote("{id}" + suffix)}}
				})
			},
			Lasting: []depth.Lasting{{Recipe: old, For: 300 * time.Second}},
		},
	}
}
