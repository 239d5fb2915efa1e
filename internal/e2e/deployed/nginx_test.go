//go:build unix

package deployed_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// fault is one change to a file of the example in interop/express.
type fault struct{ file, right, wrong string }

// startShop starts a copy of the example, Express behind nginx, and returns the spec that tests it.
func startShop(t *testing.T, faults ...fault) runner.Spec {
	t.Parallel()
	node, nginx := testenv.NeedNPM(t, "express"), needNginx(t)
	root := t.TempDir()
	dir := filepath.Join(root, "express")
	require.NoError(t, os.CopyFS(dir, os.DirFS(testenv.Path(t, "interop", "express"))))
	for _, name := range []string{"gtp-node", "node_modules"} {
		require.NoError(t, os.Symlink(testenv.Path(t, "interop", name), filepath.Join(root, name)))
	}
	apply := func(faults ...fault) {
		for _, f := range faults {
			text, err := os.ReadFile(filepath.Join(dir, f.file))
			require.NoError(t, err)
			require.Contains(t, string(text), f.right)
			require.NoError(t, os.WriteFile(filepath.Join(dir, f.file), []byte(strings.Replace(string(text), f.right, f.wrong, 1)), 0o600))
		}
	}
	apply(faults...)

	spec := runner.Spec{Transport: writeCertificates(t, dir), Witness: filepath.Join(dir, "witness"), With: []string{"body"}}
	spec.Routes = each(t, core.ParseRoute, "GET /stock?sku=A-1", `POST /cart {"sku":"A-1"}`)
	spec.Routes[1].AppStatuses, spec.AllowWrites, spec.Wait = []int{422}, true, 30*time.Second
	app := start(t, map[string]string{
		"GTP_SUBSTRATE": withFixtures(t, &spec), "GTP_WITNESS": spec.Witness, "PORT": "0",
	}, node, filepath.Join(dir, "app.mjs"))
	var listening []string
	require.Eventually(t, func() bool {
		listening = regexp.MustCompile(`http://(127\.0\.0\.1:\d+)\n`).FindStringSubmatch(app.Log())
		return listening != nil || app.Ended()
	}, time.Minute, 10*time.Millisecond)
	require.NotNil(t, listening, app.Log())

	address := freeAddress(t)
	apply(fault{"nginx.conf", "127.0.0.1:3000", listening[1]}, fault{"nginx.conf", "127.0.0.1:8443", address})
	start(t, nil, nginx, "-e", "stderr", "-p", dir, "-c", "nginx.conf")
	spec.Gate = "https://" + address + "/v1"
	return spec
}

func needNginx(t *testing.T) string {
	if path, err := exec.LookPath("/usr/sbin/nginx"); err == nil { // which is not on a user's PATH
		return path
	}
	return testenv.Need(t, "nginx")
}

func start(t *testing.T, env map[string]string, words ...string) *child.Process {
	command, err := child.Parse(shellquote.Join(words...), "")
	require.NoError(t, err)
	process, err := command.Start(env, nil)
	require.NoError(t, err)
	t.Cleanup(func() {
		process.Stop()
		if t.Failed() {
			t.Logf("%s:\n%s", words[0], process.Log())
		}
	})
	return process
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func TestExpressBehindNginx(t *testing.T) {
	spec := startShop(t)

	t.Run("no write is sent unless it is allowed", func(t *testing.T) {
		spec := spec
		spec.AllowWrites = false
		report := runMost(t, spec)
		assertNoAlarm(t, report)
		assert.Equal(t, core.Partial, report.Conclusion())
		assert.Contains(t, gaps(report), "POST /cart could execute a write")
		witness, err := os.ReadFile(spec.Witness)
		require.NoError(t, err)
		assert.Contains(t, string(witness), "stock.read")
		assert.NotContains(t, string(witness), "cart.add")
	})

	t.Run("there is no false alarm", func(t *testing.T) {
		report := runMost(t, spec)
		assertNoAlarm(t, report)
		assert.Empty(t, report.Notes, "the witness is seen")
		for reason := range strings.Lines(gaps(report)) {
			assert.Contains(t, reason, "another set-up", "a URL has only one")
		}
		assert.Equal(t, core.Pass, resultOf(t, report, "gtp/routes/post-cart-unsigned").Outcome)
	})

	t.Run("a missing client certificate is named", func(t *testing.T) {
		spec := spec
		spec.Cert, spec.Key = "", ""
		assertDiagnosis(t, run(t, spec), "--cert and --key")
	})

	t.Run("a missing CA is named", func(t *testing.T) {
		spec := spec
		spec.CA = ""
		_, err := tryRun(t, spec)
		require.Error(t, err)
		assert.Contains(t, reports.Error(err), "--ca")
	})
}

func TestUnguardedRouteIsNamed(t *testing.T) {
	for route, f := range map[string]fault{
		"GET /stock?sku=A-1": {"app.mjs", "'/stock', guarded,", "'/stock',"},
		"POST /cart":         {"app.mjs", "'/cart', guarded,", "'/cart', express.raw({ type: () => true }),"},
	} {
		t.Run(route, func(t *testing.T) {
			report := run(t, startShop(t, f), "gtp/routes", "gtp/envelope", "gtp/commit")
			assertDiagnosis(t, report, "Unguarded: "+route)
			for _, result := range reports.Failures(report) {
				assert.Equal(t, route+" has no guard", result.Cause, result.ID)
			}
		})
	}
}

func TestWorkersWithTheirOwnNoncesAreNamed(t *testing.T) {
	report := run(t, startShop(t,
		fault{"app.mjs", "const guarded =", `import cluster from 'node:cluster';
			if (cluster.isPrimary) {
			  const ready = [1, 2, 3, 4].map(() => new Promise((resolve) => cluster.fork().on('listening', resolve)));
			  console.error('listening on http://127.0.0.1:' + (await Promise.all(ready))[0].port);
			  await new Promise(() => {});
			}
			const guarded =`},
		fault{"app.mjs", "console.error(`listening", "void (`listening"},
	), "gtp/routes", "gtp/replay/same-envelope", "gtp/replay/at-once", "gtp/replay/crowd")
	assertDiagnosis(t, report, "Each worker keeps its own nonce store")
}

func TestHandlerThatRunsAfterARefusalIsNamed(t *testing.T) {
	report := run(t, startShop(t, fault{"guard.mjs", "      return;\n", ""}), "gtp/routes", "gtp/envelope")
	assertDiagnosis(t, report, "lets the handler run")
}

func TestProxyThatCutsThePathIsNamed(t *testing.T) {
	report := run(t, startShop(t, fault{"nginx.conf", "http://shop;", "http://shop/;"}, fault{"app.mjs", "use('/v1', shop)", "use(shop)"}))
	assertDiagnosis(t, report, "at /v1/stock?sku=A-1 when it is signed for /stock?sku=A-1", "rewrites the signed path")
}

func TestProxyThatTidiesThePathIsNamed(t *testing.T) {
	report := run(t, startShop(t, fault{"nginx.conf", "http://shop;", "http://shop/v1/;"}), "gtp/signature")
	assertDiagnosis(t, report, "accepted at /v1/stoc%6B", "a proxy or router before it, decodes or tidies the path")
}
