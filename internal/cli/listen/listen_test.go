package listen

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestALateRequestLeavesTheReportAlone(t *testing.T) {
	s := &session{report: &core.Report{}, closed: true}
	assert.Equal(t, http.StatusGone, s.respond(t.Context(), carrier.Arrival{}).Status)
	assert.Empty(t, s.report.Cases)
}
