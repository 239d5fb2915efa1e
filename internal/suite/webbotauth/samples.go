package webbotauth

import (
	"cmp"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// samples returns the requests that are sent through a gate's ways in.
func samples(shape carrier.Shape) suite.Samples {
	r := valid("", 1)
	if shape.Body != "" {
		r.setBody(shape.Body)
	}
	r.Method = cmp.Or(shape.Method, r.Method)
	r.URL = "https://" + shape.HostFor("shop.example") + shape.TargetFor(shopTarget)

	unsigned, forged, expired := r.clone(), r.clone(), r.clone()
	unsigned.After = []requestEdit{{Part: httpsig.FieldSignature}, {Part: httpsig.FieldSignatureInput}, {Part: ref.FieldAgent}}
	forged.Signatures[0].Mistake = "flips the first bit"
	expired.Offset = -3600
	return suite.Samples{
		Rule: "WBA-SIGNATURE", Valid: r,
		Stopped: []suite.Sample{
			{Fault: "the check is skipped", Recipe: unsigned},
			{Fault: "a forged signature is accepted", Recipe: forged},
			{Fault: "an expired signature is accepted", Recipe: expired, Needs: []string{canFreshness}},
			{Fault: "a replay is accepted", Recipe: r, Replayed: true, Needs: []string{canReplay}},
		},
		Binds: map[ways.Part][]string{
			ways.Method: nil, ways.Path: nil, ways.Query: nil, ways.Host: nil, ways.Site: nil, ways.Body: {canBody},
		},
	}
}
