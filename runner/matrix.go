package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/version"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// MatrixOptions are the settings that all targets of a matrix share.
type MatrixOptions struct {
	// Filter chooses cases. A target that can be sent none of their suites is left out.
	Filter
	Strict bool
	// Quick and Thorough are those of [core.Options]. Either replaces what the targets say.
	Quick, Thorough bool
	// WriteKnownFailures rewrites the known-failures file of each target that has one.
	WriteKnownFailures bool
	// AcceptLetThrough is [Options.AcceptLetThrough] for each of them.
	AcceptLetThrough bool
	// OnProgress, if set, is called after each case, from any goroutine.
	OnProgress func(target string, done, total int)
}

var errNoCase = errors.New("no target can be sent a case that is selected")

// RunMatrix checks each target in turn, and then sends each one's signatures to
// every verifier. A target that cannot be tested has a report that says why, and
// does not stop the others.
func RunMatrix(ctx context.Context, entries []Entry, opts MatrixOptions) (*core.Matrix, error) {
	if opts.AcceptLetThrough && !opts.WriteKnownFailures {
		return nil, errAcceptNeedsWrite
	}
	started := time.Now()
	// What the filter names may be only in the profile of some target.
	all, unmatched := Select(opts.Filter, nil)
	if unmatched != nil && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Profile != "" }) {
		return nil, unmatched
	}
	m := &core.Matrix{Format: core.ReportFormat, Tool: version.String(), Started: started.UTC().Truncate(time.Second)}
	var tested []participant
	for _, e := range entries {
		report, err := e.run(ctx, all, opts)
		switch {
		case errors.Is(err, errNoCase), errors.Is(err, errNoQuickCase):
			continue
		case err != nil:
			report = NotRun(e.Name, err)
		default:
			tested = append(tested, participant{Entry: e, suites: report.Suites, carrier: report.Carrier})
		}
		report.Target = e.Name
		m.Targets = append(m.Targets, report)
	}
	if len(m.Targets) == 0 {
		return nil, cmp.Or(unmatched,
			fmt.Errorf(`%w; a server is sent a suite beyond %s only if its entry lists it under "suites"`, errNoCase, Suites()[0].Protocol))
	}
	for _, s := range withProfilesOfClients(all, opts.Filter, tested) {
		if cells := relay(ctx, s, tested); len(cells) > 0 {
			m.Grids = append(m.Grids, core.Grid{Suite: s.Suite.Name, Profile: s.Suite.Profile, Cells: cells})
		}
	}
	m.Incomplete = ctx.Err() != nil
	m.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	return m, nil
}

// run checks one target with those of the selected cases that it can be sent.
func (e Entry) run(ctx context.Context, all []Selection, shared MatrixOptions) (*core.Report, error) {
	if shared.Profile = e.profileOf(shared.Filter); shared.Profile != "" {
		if _, err := Under(shared.Profile); err != nil {
			return nil, err
		}
		all, _ = Select(shared.Filter, nil) // the filter may be for other targets
	} else {
		all = slices.DeleteFunc(slices.Clone(all), func(s Selection) bool { return s.Suite.Profile != "" })
	}
	wanted := slices.DeleteFunc(slices.Clone(all), func(s Selection) bool { return len(e.Suites) > 0 && !slices.Contains(e.Suites, s.Suite.Name) })
	if len(wanted) == 0 {
		return nil, errNoCase
	}
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	target, options, err := Spec{Quick: shared.Quick, Thorough: shared.Thorough}.Or(e.Spec).Open()
	if err != nil {
		return nil, err
	}
	opts := Options{
		Filter: shared.Filter, Options: options, Strict: shared.Strict,
		KnownFailures: e.KnownFailures, WriteKnownFailures: shared.WriteKnownFailures && e.KnownFailures != "",
	}
	opts.AcceptLetThrough = shared.AcceptLetThrough && opts.WriteKnownFailures
	if shared.OnProgress != nil {
		opts.OnProgress = func(done, total int) { shared.OnProgress(e.Name, done, total) }
	}
	return run(ctx, target, opts, func(session *engine.Session) ([]Selection, error) {
		if len(shared.Suites) == 0 && !shared.Narrows() {
			// This adds the cases for the target's own routes and tools.
			filter := shared.Filter
			filter.Suites = e.Suites
			return filter.selectFor(ctx, session)
		}
		return e.carried(&session.Info, wanted)
	})
}

// carried keeps the selections that the target can be sent. It must carry each suite that its entry lists.
func (e Entry) carried(info *carrier.Info, wanted []Selection) (kept []Selection, err error) {
	listed := len(e.Suites) > 0
	for _, s := range wanted {
		err := engine.Carries(info, s.Suite, listed || s.Suite.Profile != "")
		if s = s.on(info.Carrier); err == nil && len(s.Cases) > 0 {
			kept = append(kept, s)
		} else if err != nil && listed {
			return nil, err
		}
	}
	if len(kept) == 0 {
		return nil, errNoCase
	}
	return kept, nil
}

// participant is a target that has been tested, and so can take part in a grid.
type participant struct {
	Entry
	suites  []core.SuiteReport
	carrier core.Carrier
	live    *engine.Run
	// signings are the cases that it is asked to sign.
	signings []suite.Case
}

// withProfilesOfClients adds a selection for each profile under which something signs, which only a client does.
func withProfilesOfClients(all []Selection, f Filter, tested []participant) []Selection {
	for _, p := range tested {
		has := func(s Selection) bool { return s.Suite.Profile == p.suites[0].Profile }
		if f.Profile = p.Profile; p.carrier == core.Client && f.Profile != "" && !slices.ContainsFunc(all, has) {
			more, _ := Select(f, nil) // the client has been run with it
			all = append(all, slices.DeleteFunc(more, func(s Selection) bool { return !has(s) })...)
		}
	}
	return all
}

// relay fills in one suite's grid. It starts the targets again, on the real clock.
func relay(ctx context.Context, s Selection, tested []participant) (cells []core.Cell) {
	var ran, participants []participant
	for _, p := range tested {
		if slices.ContainsFunc(p.suites, func(r core.SuiteReport) bool { return r.Name == s.Suite.Name && r.Profile == s.Suite.Profile }) {
			p.signings = engine.Signings(s.on(p.carrier).Cases)
			ran = append(ran, p)
		}
	}
	for _, p := range ran {
		if !slices.ContainsFunc(ran, func(p participant) bool { return p.signings != nil }) || ctx.Err() != nil {
			break
		}
		// It has started once. If it does not now, it has no row or column.
		target, opts, err := p.Open()
		if err != nil {
			continue
		}
		defer target.Close() //nolint:errcheck // its own run has reported what cannot be removed
		opts.Without = append(slices.Clip(opts.Without), suite.Clock)
		session, err := engine.Start(ctx, target, opts)
		if err != nil {
			continue
		}
		if p.live, err = session.Prepare(ctx, s.Suite.For(p.carrier)); err != nil {
			continue
		}
		participants = append(participants, p)
	}
	for _, signer := range participants {
		for _, verifier := range participants {
			// A server under a profile that is stuck may want keys that only its own run publishes.
			if verifier.carrier == core.Client || s.Suite.Profile != "" && verifier.live.Stuck() {
				continue
			}
			if cell := signer.live.Relay(ctx, signer.signings, verifier.live); cell.Sent > 0 {
				cell.Signer, cell.Verifier = signer.Name, verifier.Name
				cells = append(cells, cell)
			}
		}
	}
	return cells
}
