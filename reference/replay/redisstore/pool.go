package redisstore

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	// pingAfter is how long a connection may lie idle before it is checked. A busy store never pays for a check.
	pingAfter = 10 * time.Millisecond
	// maxIdle is below the minutes after which load balancers drop a connection without a word.
	maxIdle = time.Minute
)

// An endpoint is what a URL says.
type endpoint struct {
	network, address string
	options          []redis.DialOption
}

// errMalformed quotes nothing, since any part of a malformed URL may be the password.
var errMalformed = errors.New("the URL is malformed; write redis://USER:PASSWORD@HOST:PORT/DB, percent-encoded, " +
	"rediss:// for TLS, or unix:///PATH; the only options are db and skip_verify")

func parseURL(text string) (endpoint, error) {
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || u.Fragment != "" {
		return endpoint{}, errMalformed
	}
	var e endpoint
	var db string
	switch {
	case u.Scheme == "redis" || u.Scheme == "rediss":
		e.network, e.address = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "6379"))
		db = strings.Trim(u.Path, "/")
	case u.Scheme == "unix" && u.Path != "":
		e.network, e.address = "unix", u.Path
	default:
		return endpoint{}, errMalformed
	}

	query, queryErr := url.ParseQuery(u.RawQuery)
	number, dbErr := strconv.Atoi(cmp.Or(query.Get("db"), db, "0"))
	skipVerify, skipErr := strconv.ParseBool(cmp.Or(query.Get("skip_verify"), "false"))
	query.Del("db")
	query.Del("skip_verify")
	if errors.Join(queryErr, dbErr, skipErr) != nil || len(query) > 0 {
		return endpoint{}, errMalformed
	}
	password, _ := u.User.Password()
	e.options = []redis.DialOption{
		redis.DialUsername(u.User.Username()), redis.DialPassword(password), redis.DialDatabase(number),
		redis.DialUseTLS(u.Scheme == "rediss"), redis.DialTLSSkipVerify(skipVerify),
	}
	return e, nil
}

func newPool(server endpoint, timeout time.Duration) *redis.Pool {
	size := 10 * runtime.GOMAXPROCS(0)
	server.options = append(server.options, redis.DialTLSHandshakeTimeout(timeout))
	return &redis.Pool{
		MaxActive: size, MaxIdle: size, Wait: true, IdleTimeout: maxIdle,
		DialContext: func(ctx context.Context) (redis.Conn, error) {
			return redis.DialContext(ctx, server.network, server.address, server.options...)
		},
		// A call is not retried, so it must not go out on a connection that the server has closed.
		TestOnBorrowContext: func(ctx context.Context, conn redis.Conn, lastUsed time.Time) error {
			if time.Since(lastUsed) < pingAfter {
				return nil
			}
			ctx, cancel := context.WithTimeout(ctx, timeout/4) // leaves time to dial again
			defer cancel()
			_, _ = redis.DoContext(conn, ctx, "PING") // a user who may not PING is still connected
			return conn.Err()
		},
	}
}
