package gtp

import "cmp"

// Decide judges a turn whose driver and session are established already. It is
// a pure function of its arguments, for callers that do identity themselves.
func Decide(t Turn, session Session, catalog Catalog, level Level) Verdict {
	claim := t.Capability

	// The capability has a slug, a whole non-negative bit and a known verb.
	if t.Slug == "" || claim.Bit < 0 || !claim.Verb.known() {
		return StepCapability.refuse("gtp-capability needs a slug, a bit in plain decimal digits, and can_read, can_act or can_model")
	}

	// The slug is in the catalog with that bit and verb, and the bit is in the session's mask.
	entry, listed := catalog[t.Slug]
	if !listed {
		return StepCatalog.refuse("%.80q is not in the catalog", t.Slug)
	}
	if entry.Bit != claim.Bit || entry.Verb != claim.Verb {
		return StepCatalog.refuse("the catalog lists %q with another bit or verb", t.Slug)
	}
	if !session.Mask.Has(entry.Bit) {
		return StepCatalog.refuse("the session does not allow %q", t.Slug)
	}

	// The bit is in the driver's own mask.
	trust := session.Trust[t.Driver.ID]
	if !trust.Has(entry.Bit) {
		return StepTrust.refuse("the driver is not trusted with %q", t.Slug)
	}

	// The driver's whole mask is within the parent's.
	if session.Parent != nil && !trust.Within(*session.Parent) {
		return StepParent.refuse("the driver holds more than its parent")
	}

	// The sealed budget is above zero, and the turn claims no more. NaN meets neither demand.
	if sealed := session.Budget; sealed != nil {
		if left := *sealed > 0; !left {
			return StepBudget.refuse("the session's budget is spent")
		}
		if honest := t.BudgetLeft == nil || *t.BudgetLeft <= *sealed; !honest {
			return StepBudgetClaim.refuse("the turn claims more budget than is sealed")
		}
	}

	// A write has an intent, and no turn has one that failed.
	write := entry.Verb == CanAct
	if write && !t.IntentPresent {
		return StepIntent.refuse("a write needs gtp-intent with present=true")
	}
	if t.IntentFailed {
		return StepIntentVerdict.refuse("the intent's verdict is fail")
	}

	// If both envelope and catalog give a reversibility, they are equal.
	class := cmp.Or(entry.Reversibility, claim.Reversibility)
	if claim.Reversibility != "" && claim.Reversibility != class {
		return StepReversibility.refuse("the catalog says that %q is %s", t.Slug, class)
	}

	// A write that is irreversible, or asks to pause, is held.
	v := StepPassed.verdict(Pass, "the turn may go ahead")
	v.EffectiveCommit = "auto"
	if write && (class == Irreversible || t.Pause) {
		v = StepCommit.verdict(Paused, "the write is held for approval")
		v.EffectiveCommit, v.ApprovalRequired = "pause", true
	}
	v.Slug, v.Reversibility, v.Level = t.Slug, cmp.Or(class, Reversible), cmp.Or(level, "L1")
	return v
}
