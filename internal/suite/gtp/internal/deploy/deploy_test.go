package deploy_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var (
	catalog = gtp.Catalog{
		"stock.read":     {Bit: 1, Verb: gtp.CanRead},
		"cart.add":       {Bit: 2, Verb: gtp.CanAct},
		"stock.read_all": {Bit: 9, Verb: gtp.CanRead},
	}
	fixtures = deploy.NewFixtures(catalog, nil)
	desk     = core.Deployment{Tools: []core.Tool{{Role: core.Read, Name: "find"}, {Role: core.Write, Name: "comment"}}}
)

func TestOwnSlugsTakeOverFixtureEntries(t *testing.T) {
	mapping := fixtures.Map(desk, "")
	assert.Equal(t, gtp.Catalog{"find": catalog["stock.read"], "comment": catalog["cart.add"], "stock.read_all": catalog["stock.read_all"]}, mapping.Catalog(catalog))
	assert.Equal(t, "find FIND stock.read_all comment", mapping.Rename("stock.read STOCK.READ stock.read_all cart.add"))
}

func TestStandInBorrowsAnOwnSlug(t *testing.T) {
	mapping := fixtures.Map(desk, "")
	_, err := mapping.Choose(desk, mapping.Actions, "stock.read_all")
	require.ErrorContains(t, err, "another capability with the role read")
	require.True(t, mapping.NeedsStandIn(desk, "stock.read_all"))

	mapping = fixtures.Map(desk, "stock.read_all")
	action, err := mapping.Choose(desk, mapping.Actions, "stock.read_all")
	require.NoError(t, err)
	assert.Equal(t, "find", action.Slug)
}

func TestGraftKeepsWhatACaseIsAbout(t *testing.T) {
	action := deploy.Action{Sample: `{"query":"printer"}`}
	for body, want := range map[string]string{
		deploy.UsualBody:   `{"query":"printer"}`,
		`{"sku":"B-2"}`:    `{"query":"printer-B-2"}`,
		`{"a":1}`:          `{"a":1,"query":"printer"}`,
		`{"b":1.0, "a":2}`: `{"query":"printer","b":1.0, "a":2}`,
		`{}`:               `{}`,
		`qty=1`:            `qty=1`,
	} {
		assert.Equal(t, want, action.Grafter().Graft(body))
	}
}

func TestGraftNeverMergesTwoBodies(t *testing.T) {
	grafter := deploy.Action{Name: "the tool order", Sample: `{"dryRun":true,"qty":1}`}.Grafter()
	grafter.Graft(`{"dryRun":true,"qty":1}`)
	require.NoError(t, grafter.Err())
	grafter.Graft(`{"qty":1}`)
	require.ErrorContains(t, grafter.Err(), "the sample of the tool order already has")
}

func TestRespellIsOddInTheSameWay(t *testing.T) {
	for written, want := range map[string]string{
		"/api/turn?x=1":  "/v/stock?sku=A&x=1",
		"/api/turn/":     "/v/stock/?sku=A",
		"/api/%74urn":    "/v/stoc%6B?sku=A",
		"/api/x/../turn": "/v/x/../stock?sku=A",
		"/api//turn":     "/v//stock?sku=A",
		"/API/Turn":      "/V/STOCK?sku=A",
		"/api/other":     "/api/other",
	} {
		assert.Equal(t, want, deploy.Respell(written, "/v/stock?sku=A"))
	}
}

func TestOnlyAnOddRequestIsExcused(t *testing.T) {
	for _, c := range []struct {
		method, target string
		status         int
		excused        bool
	}{
		{http.MethodOptions, "/api/turn", http.StatusNotImplemented, true},
		{http.MethodPatch, "/api/turn", http.StatusMethodNotAllowed, true},
		{http.MethodPost, "/api//turn", http.StatusBadRequest, true},
		{http.MethodPost, "/api/turn", http.StatusMethodNotAllowed, false},
		{http.MethodPost, "/api/turn", http.StatusBadRequest, false},
		{http.MethodOptions, "/api/turn", http.StatusInternalServerError, false},
	} {
		answer, err := deploy.Intercepted(core.Deployment{}, &carrier.Request{Method: c.method, Target: c.target}, carrier.Reply{Status: c.status})
		require.NoError(t, err)
		assert.Equal(t, c.excused, answer != nil && answer.Verdict == suite.Stopped && answer.Doubt != nil, c)
	}
}
