// Package doctor says what is wrong with azscaler's triggers: in a cluster, by
// walking the chain that the scaler walks, or in manifests. It changes nothing.
package doctor

import (
	"github.com/azscaler/azscaler/internal/doctor/lint"
)

// Report is the outcome of a check. Its JSON form is documented, and programs rely on it.
type Report struct {
	// Identity describes the scaler's own. A check of files has none.
	Identity string `json:"identity,omitempty"`
	// Checked counts azscaler's triggers.
	Checked int `json:"checked"`
	// Triggers is empty for a check of files.
	Triggers []Walk        `json:"triggers"`
	Findings lint.Findings `json:"findings"`
}

// Walk is one trigger's way along the chain.
type Walk struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Index is the trigger's place in spec.triggers, counted from 0.
	Index int `json:"index"`
	// Links are those that hold, in order.
	Links []Link `json:"links"`
	// Broken is the first that does not, if any. Otherwise there is a Count.
	Broken   *Break        `json:"broken,omitempty"`
	Count    *float64      `json:"count,omitempty"`
	Findings lint.Findings `json:"findings,omitempty"`
}

// Link is a link that holds.
type Link struct {
	Name   string `json:"link"`
	Detail string `json:"detail"`
	// The link "token" has these.
	Subject  string `json:"subject,omitempty"`
	Issuer   string `json:"issuer,omitempty"`
	Audience string `json:"audience,omitempty"`
}

// Break is a link that does not hold.
type Break struct {
	Link  string `json:"link"`
	Cause string `json:"cause"`
	// Command mends it. Without one, the cause says what to change.
	Command string `json:"command,omitempty"`
}

// Count returns how many findings have the severity. A broken link is an error.
func (r *Report) Count(severity lint.Severity) int {
	n := r.Findings.Count(severity)
	for _, walk := range r.Triggers {
		if n += walk.Findings.Count(severity); severity == lint.Error && walk.Broken != nil {
			n++
		}
	}
	return n
}
