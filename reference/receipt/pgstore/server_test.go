//go:build unix

package pgstore_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
)

var (
	errNoPostgres = errors.New("PostgreSQL is not installed")
	stopServer    = func() {}
	// serverDir starts the tests' own server on first use, and returns the folder of its socket.
	serverDir = sync.OnceValues(startServer)
	schemas   atomic.Int32
)

func TestMain(m *testing.M) {
	if dsn := os.Getenv(victimDSN); dsn != "" {
		runVictim(dsn)
		return
	}
	defer func() { stopServer() }()
	m.Run()
}

func startServer() (string, error) {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		if len(found) == 0 {
			return "", errNoPostgres
		}
		initdb = found[len(found)-1]
	}
	dir, err := os.MkdirTemp("", "pg")
	if err != nil {
		return "", err
	}
	stopServer = func() { _ = os.RemoveAll(dir) }
	account, err := unprivileged(dir)
	if err != nil {
		return "", err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), program), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: account}
		return cmd
	}
	if output, err := command("initdb", "-D", "data", "-U", "owner", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		return "", fmt.Errorf("initdb: %w: %s", err, output)
	}
	server := command("postgres", "-D", "data", "-k", dir, "-h", "", "-p", "5432", "-F")
	if err := server.Start(); err != nil {
		return "", err
	}
	stopServer = func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
		_ = os.RemoveAll(dir)
	}
	return dir, nil
}

// unprivileged hands dir to an account that Postgres will run as, if we are root.
func unprivileged(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

// emptySchema returns the connection string of a new schema.
func emptySchema(t testing.TB) string {
	dir, err := serverDir()
	if errors.Is(err, errNoPostgres) {
		testenv.Missing(t, err.Error())
	}
	require.NoError(t, err)
	name := fmt.Sprint("test", schemas.Add(1))
	dsn := fmt.Sprintf("host=%s port=5432 user=owner dbname=postgres search_path=%s", dir, name)
	pool := connect(t, dsn)
	require.Eventually(t, func() bool { return pool.Ping(context.Background()) == nil }, time.Minute, 20*time.Millisecond)
	execute(t, pool, "CREATE SCHEMA "+name+"; GRANT USAGE ON SCHEMA "+name+" TO PUBLIC")
	return dsn
}

func connect(t testing.TB, dsn string) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), dsn)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func execute(t testing.TB, pool *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	require.NoError(t, err)
}
