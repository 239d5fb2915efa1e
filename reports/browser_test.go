package reports_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// browser starts headless Chromium, which can reach nothing but loopback.
func browser(t testing.TB) context.Context {
	var program string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil && program == "" {
			program = path
		}
	}
	if program == "" {
		testenv.Missing(t, "Chromium is not installed")
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WindowSize(1200, 800), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(closeBrowser)
	require.NoError(t, chromedp.Do(ctx))
	return ctx
}

// tab is a browser's view of one report.
type tab struct {
	testing.TB
	ctx      context.Context
	url      string
	requests atomic.Int32
}

func newTab(ctx context.Context, t testing.TB, results core.Results) *tab {
	page, view := render(t, reports.HTML, results), &tab{TB: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/favicon.ico" {
			view.requests.Add(1)
			http.ServeContent(w, r, "report.html", time.Time{}, strings.NewReader(page))
		}
	}))
	t.Cleanup(server.Close)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	t.Cleanup(cancel)
	view.ctx, view.url = ctx, server.URL
	return view
}

func (v *tab) do(steps ...chromedp.Action[chromedp.Void]) *tab {
	v.Helper()
	require.NoError(v, chromedp.Do(v.ctx, steps...))
	return v
}

func (v *tab) load() *tab { return v.do(chromedp.Navigate(v.url)) }

func eval[T any](v *tab, expression string) T {
	v.Helper()
	value, err := chromedp.Run(v.ctx, chromedp.Evaluate[T](expression))
	require.NoError(v, err)
	return value
}

// visible counts the matching elements that a reader can see.
func (v *tab) visible(selector string) int {
	return eval[int](v, `[...document.querySelectorAll("`+selector+`")].filter(e => e.checkVisibility()).length`)
}

// click aims at an element and not at a point, which moves while rows are still being laid out.
func (v *tab) click(selector string) {
	eval[bool](v, `document.querySelector("`+selector+`").click(), true`)
}

func (v *tab) set(control, value string) {
	eval[bool](v, `{const e = document.getElementById("`+control+`"); e.value = "`+value+`"; e.dispatchEvent(new Event("input", {bubbles: true}))}`)
}

func (v *tab) fitsTheWindow() bool {
	return eval[bool](v, `document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
}

func TestInABrowser(t *testing.T) {
	ctx, kinds := browser(t), everyKind(t)
	open := kinds["open"].(*core.Report)
	failures := len(reports.Failures(open))
	require.Greater(t, failures, 1)

	t.Run("it reads without scripts", func(t *testing.T) {
		v := newTab(ctx, t, open)
		_, err := chromedp.Call(v.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		require.NoError(t, err)
		v.load()
		assert.Equal(t, "Does not conform", eval[string](v, `document.querySelector("h1").innerText`))
		assert.Zero(t, v.visible("#filters"), "filters that would do nothing")
		assert.Equal(t, len(open.Rules), v.visible("#map .cell"))
		assert.Zero(t, v.visible("#f1 dl"))
		for _, closed := range []string{".alike > summary", "#f1 > summary", "#f1 dd summary"} {
			v.click(closed)
		}
		f := reports.Causes(open)[0][1].Failure
		assert.Equal(t, 1, v.visible("#f1 .wire"))
		shown := eval[string](v, `document.getElementById("f1").textContent`)
		for _, text := range []string{f.Wanted, f.Got, f.Scenario[0], string(f.Wire), "wrongly let through"} {
			assert.Contains(t, shown, text)
		}
	})

	t.Run("hostile text stays text", func(t *testing.T) {
		for _, kind := range []string{"hostile", "hostile matrix", "hostile error"} {
			v := newTab(ctx, t, kinds[kind]).load()
			eval[bool](v, `[...document.querySelectorAll("details")].every(e => e.open = true)`)
			assert.False(t, eval[bool](v, `"pwned" in window`))
			assert.Equal(t, 1, eval[int](v, `document.querySelectorAll("script, img, [onerror]").length`), "only the page's own script")
			text := eval[string](v, `document.body.textContent`)
			assert.Contains(t, text, reports.Clean(hostile))
			assert.NotRegexp(t, "[\x00\x1b\u202e]", text)
			assert.EqualValues(t, 1, v.requests.Load(), "the page fetches nothing")
			assert.True(t, v.do(chromedp.EmulateViewport(390, 800)).fitsTheWindow(), kind)
		}
	})

	t.Run("the base diff marks where the lines part", func(t *testing.T) {
		r := run(t, "open", letsThrough)
		reports.Failures(r)[0].Failure.Diff = core.FirstDiff([]byte("a\npath: /é?q=1"), []byte("a\npath: /è"))
		v := newTab(ctx, t, r).load()
		assert.Equal(t, []string{"é?q=1", "è"}, eval[[]string](v, `[...document.querySelectorAll("#f0 mark")].map(e => e.textContent)`))
	})

	t.Run("filters and links", func(t *testing.T) {
		v := newTab(ctx, t, matrixOf(kinds["right"].(*core.Report), kinds["broken"].(*core.Report), open)).load()
		const rows = "#failures [data-is]"
		assert.Equal(t, 2, v.visible(rows), "the first case of each target's one cause")
		assert.Zero(t, eval[int](v, `[...document.links].filter(a => !document.querySelector(a.hash)).length`), "dead links")
		v.set("outcome", "through")
		assert.Equal(t, failures, v.visible(rows))
		v.set("target", "1")
		assert.Zero(t, v.visible(rows))
		v.set("outcome", "")
		assert.Equal(t, failures, v.visible(rows))
		v.set("target", "")
		v.do(chromedp.SendKeys(chromedp.CSS("#words"), "ENVELOPE/plainest"))
		assert.Zero(t, v.visible(rows))
		assert.Positive(t, v.visible("#cases details"))
		v.set("words", "no such thing")
		assert.Zero(t, v.visible("#cases details"))
		v.click("#map a.fail")
		assert.Equal(t, 1, v.visible("#cases details[open]"), "a link clears the filter and opens its rule")
		v.click("a[href='#f1']")
		assert.Equal(t, 1, v.visible("#f1 dl"), "a link opens a failure inside its cause")
	})

	t.Run("light and dark", func(t *testing.T) {
		v := newTab(ctx, t, open).load()
		for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(14, 17, 22)"} {
			_, err := chromedp.Call(v.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			require.NoError(t, err)
			assert.Equal(t, background, eval[string](v, `getComputedStyle(document.body).backgroundColor`))
		}
	})
}

// BenchmarkBrowser times a page of 10,000 results, of which 1,000 fail, until it is painted.
func BenchmarkBrowser(b *testing.B) {
	v := newTab(browser(b), b, large(b, 10_000, 10))
	painted := func() {
		_, err := chromedp.Run(v.ctx, chromedp.Evaluate[bool](
			`new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`, chromedp.EvalAwaitPromise))
		require.NoError(b, err)
	}
	v.load()
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			v.load()
			painted()
		}
	})
	b.Run("filter", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			v.set("words", []string{"case-12", ""}[i%2])
			painted()
		}
	})
}
