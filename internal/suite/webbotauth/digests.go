package webbotauth

import (
	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// demandsARealDigest holds a target that refuses a body with no digest to the rest of that check. The draft lets a body go unsigned.
func demandsARealDigest(out suite.Sender) error {
	covered := valid("", 1)
	covered.setBody(`{"sku":42}`)
	with := func(covers string, change func(*verifyRecipe)) suite.Recipe {
		r := covered.clone()
		r.Signatures[0].Covers = covers
		change(&r)
		return r
	}
	all, others := covered.Signatures[0].Covers, valid("", 1).Signatures[0].Covers
	none := with(others, func(r *verifyRecipe) { r.Headers.Remove(httpsig.FieldContentDigest) })
	if !out.Send(suite.Outgoing{Recipe: covered}) || out.Send(suite.Outgoing{Recipe: none}) {
		return &carrier.Skip{Reason: "the target does not demand a digest of a body", Inapplicable: true}
	}
	const though = ", though the target refuses a body with no digest"
	out.Send(suite.Outgoing{Recipe: with(others, func(*verifyRecipe) {}), Because: "its digest is not covered" + though})
	unknown := with(all, func(r *verifyRecipe) { r.Headers.Set(httpsig.FieldContentDigest, "x-sum=:AQI=:") })
	out.Send(suite.Outgoing{Recipe: unknown, Because: "its only digest is of an unknown algorithm" + though})
	return nil
}
