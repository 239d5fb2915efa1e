package receipt

import (
	"fmt"
	"slices"
	"time"
)

// A QuorumPolicy says who must approve at the [Quorum] tier. Each person and each
// key counts once, and whoever asked for the action does not count.
//
// An order or a window is judged by the signed_at of each signoff, in a proof
// that lies inside the signed payload. Without those times it is not met.
type QuorumPolicy struct {
	// Mode is "threshold", for any Required of the roster, or "ordered", for all
	// of it, one after another.
	Mode      string `json:"mode"`
	Required  int    `json:"required,omitempty"`
	Approvers []Seat `json:"approvers"`
	// DistinctHumans cannot be turned off. It is here so that a policy which
	// tries to is an error.
	DistinctHumans *bool `json:"distinct_humans,omitempty"`
	// WindowSec, if not zero, is the longest time from the first signoff to the last.
	WindowSec int `json:"window_sec,omitempty"`
}

// A Seat is a place on the roster. A signoff that states another role does not fill it.
type Seat struct {
	Role     string `json:"role"`
	Approver string `json:"approver"`
}

func (p *QuorumPolicy) validate() error {
	if p == nil {
		return nil
	}
	invalid := func(reason Reason, rule string) error { return fmt.Errorf("%w: %s", reason, rule) }
	people := map[string]bool{}
	complete := len(p.Approvers) >= 2
	for _, seat := range p.Approvers {
		people[seat.Approver] = true
		complete = complete && seat.Approver != "" && seat.Role != ""
	}
	switch {
	case p.Mode != "threshold" && !p.ordered():
		return invalid(ReasonQuorumPolicyInvalidMode, "the mode is threshold or ordered")
	case !complete:
		return invalid(ReasonQuorumPolicyInvalidRoster, "a roster has two or more approvers, each with a role")
	case len(people) < len(p.Approvers):
		return invalid(ReasonQuorumPolicyDuplicateRosterEntry, "an approver has one seat")
	case p.DistinctHumans != nil && !*p.DistinctHumans:
		return invalid(ReasonQuorumPolicyDistinctHumansRequired, "a person counts once")
	case p.needed() < 2 || p.needed() > len(p.Approvers):
		return invalid(ReasonQuorumPolicyInvalidThreshold, "required is from 2 to the size of the roster")
	case p.WindowSec < 0:
		return invalid(ReasonQuorumPolicyInvalidWindow, "window_sec is above zero, or left out")
	}
	return nil
}

func (p *QuorumPolicy) ordered() bool { return p.Mode == "ordered" }

func (p *QuorumPolicy) needed() int {
	if p.ordered() {
		return len(p.Approvers)
	}
	return p.Required
}

// A vote is a signoff that verified.
type vote struct {
	approver
	role string    // as stated, or empty
	at   time.Time // as the issuer attests, or zero
}

func castBy(id string) func(vote) bool { return func(v vote) bool { return v.id == id } }

func (p *QuorumPolicy) isMet(votes []vote, initiators ...string) bool {
	if p == nil {
		return false
	}
	timed := p.ordered() || p.WindowSec > 0
	usedKeys := map[string]bool{}
	var times []time.Time // of the seats that are filled, in the roster's order
	for _, seat := range p.Approvers {
		i := slices.IndexFunc(votes, func(v vote) bool {
			return v.id == seat.Approver && (v.role == "" || v.role == seat.Role) &&
				!usedKeys[v.keyText] && (!timed || !v.at.IsZero())
		})
		if i >= 0 && !slices.Contains(initiators, seat.Approver) {
			usedKeys[votes[i].keyText] = true
			times = append(times, votes[i].at)
		}
	}
	if p.ordered() && !slices.IsSortedFunc(times, time.Time.Compare) {
		return false
	}
	slices.SortFunc(times, time.Time.Compare)
	for first, last := 0, p.needed()-1; last < len(times); first, last = first+1, last+1 {
		if p.WindowSec == 0 || times[last].Sub(times[first]).Seconds() <= float64(p.WindowSec) {
			return true
		}
	}
	return false
}
