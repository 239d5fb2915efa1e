//go:build unix

package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

const standard = "crypto/ed25519.Verify"

// standardVerify is the side that only verifies a signature of so many bytes.
func standardVerify(size int) side {
	key, message := newKeys(1)[0], make([]byte, size)
	signature := ed25519.Sign(key, message)
	return timing(batch, func() func(int) error {
		return func(int) error {
			if !ed25519.Verify(public(key), message, signature) {
				return errors.New("the signature does not verify")
			}
			return nil
		}
	})
}

// shop is a verifier and the drivers that it knows.
type shop struct {
	*gtp.Verifier
	signers []gtp.Signer
	// note makes an envelope larger.
	note string
}

func newShop(keys, noteBytes, liveNonces int) shop {
	session := gtp.Session{Mask: gtp.MaskOf(2), Trust: map[string]gtp.Mask{}, Budget: new(50.0)}
	s := shop{note: strings.Repeat("x", noteBytes), Verifier: &gtp.Verifier{Nonces: replay.NewMemory(0), Substrate: gtp.Substrate{
		Keys: map[string]gtp.Key{}, Sessions: gtp.Sessions{"open": session},
		Catalog: gtp.Catalog{"cart.add": {Bit: 2, Verb: gtp.CanAct, Reversibility: gtp.Reversible}},
	}}}
	for i, key := range newKeys(keys) {
		id := "driver-" + strconv.Itoa(i)
		s.Keys[id] = gtp.Key{Public: public(key), DriverID: id, DriverType: "agent"}
		session.Trust[id] = session.Mask
		s.signers = append(s.signers, gtp.Signer{Key: key, KeyID: id})
	}
	for i := range liveNonces {
		must(s.Nonces.Use(context.Background(), strconv.Itoa(i), time.Now(), time.Now().Add(time.Hour)))
	}
	return s
}

// turn returns the signer and all ten fields of a valid write.
func (s shop) turn(i int) (gtp.Signer, map[string]string) {
	signer := s.signers[i%len(s.signers)]
	return signer, map[string]string{
		gtp.FieldVersion: gtp.Version, gtp.FieldTurn: fmt.Sprintf(`id="t%d"; chain="c%s"`, i, s.note),
		gtp.FieldDriver:    fmt.Sprintf(`type=agent; id="%s"; keyid="%[1]s"`, signer.KeyID),
		gtp.FieldPrincipal: `sub="owner@shop"; depth=1`, gtp.FieldSession: `cred="open"`,
		gtp.FieldCapability: `service=shop; slug="cart.add"; verb=can_act; bit=2`, gtp.FieldAuthority: `budget-left=10`,
		gtp.FieldIntent: `present=true; digest="d1"`, gtp.FieldReversibility: `class=reversible`, gtp.FieldCommit: `mode=auto`,
	}
}

// checking is the side that makes n new messages, untimed, and then checks each.
func checking[M any](n int, sign func(i int) M, check func(M) error) side {
	return timing(n, func() func(int) error {
		messages := make([]M, n)
		for i := range messages {
			messages[i] = sign(i)
		}
		return func(i int) error { return check(messages[i]) }
	})
}

func passed(r gtp.Result, err error) error {
	if err == nil && !r.GoesAhead() {
		return errors.New(r.Verdict.Detail)
	}
	return err
}

func turns() {
	const baseBytes = 450
	ctx := context.Background()
	for _, c := range []struct {
		keys, note, nonces int
		what               string
	}{
		{1, 0, 0, ""}, {100, 0, 0, ""}, {100, 0, 1_000_000, ", a million live nonces"}, {100, 4000, 0, ", 4 kB of fields"}, {1000, 0, 0, ""},
	} {
		s := newShop(c.keys, c.note, c.nonces)
		times := medians(checking(max(batch, 20*c.keys), func(i int) gtp.Envelope {
			signer, fields := s.turn(i)
			return must(signer.Sign(gtp.Envelope{Method: http.MethodPost, Path: "/api/turn", Fields: fields}))
		}, func(e gtp.Envelope) error { return passed(s.Check(ctx, e)) }), standardVerify(baseBytes+c.note))
		costs("GTP turn, "+count(c.keys, "key")+c.what, times[0], standard, times[1], 0.7)
	}

	s := newShop(100, 0, 0)
	gate := s.Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	times := medians(
		checking(batch, func(i int) *http.Request {
			signer, fields := s.turn(i)
			r := httptest.NewRequest(http.MethodPost, "/api/turn", strings.NewReader(`{"qty":2,"sku":"A-1"}`))
			check(signer.SignRequest(r, fields))
			return r
		}, func(r *http.Request) error {
			w := httptest.NewRecorder()
			gate.ServeHTTP(w, r)
			if w.Code != http.StatusOK {
				return errors.New(w.Body.String())
			}
			return nil
		}),
		checking(batch, func(i int) gtp.Call {
			signer, fields := s.turn(i)
			return must(signer.SignCall(gtp.Call{Tool: "cart.add", Arguments: []byte(`{"sku": "A-1", "qty": 2}`)}, fields))
		}, func(call gtp.Call) error {
			result, _, err := s.CheckCall(ctx, call)
			return passed(result, err)
		}),
		standardVerify(baseBytes),
	)
	costs("GTP request through the middleware, with a body", times[0], standard, times[2], 0)
	costs("GTP tool call, with arguments", times[1], standard, times[2], 0)
}
