package servicebus

import (
	"slices"
	"sync"
	"time"
)

const crowdedAfter = time.Second

// team is one Kubernetes namespace's share of a budget.
type team struct {
	asked    time.Time
	failures allowance
	// recovering lasts from a success against the odds until the next failure. Meanwhile
	// the team does not wait for the host's allowance, which broken neighbours keep spent.
	recovering bool

	// followUps are calls under way that wait to make a further request. They go first.
	followUps []chan struct{}
	// lanes holds demands in order of arrival. All start in the safe lane, and
	// move to another if their turn comes while their risk is not affordable.
	lanes [chronic + 1][]*demand

	matching sync.Mutex
}

func (t *team) push(lane risk, d *demand) { t.lanes[lane] = append(t.lanes[lane], d) }

// pop returns the next open demand. Those held back have waited longest, so they go first.
func (t *team) pop(affordable risk) *demand {
	for _, lane := range [...]risk{unproven, doubtful, chronic, safe} {
		for lane <= affordable && len(t.lanes[lane]) > 0 {
			d := t.lanes[lane][0]
			t.lanes[lane][0], t.lanes[lane] = nil, t.lanes[lane][1:]
			if d.open() {
				return d
			}
		}
	}
	return nil
}

func (t *team) holding() bool {
	return slices.ContainsFunc(t.lanes[unproven:], func(lane []*demand) bool { return len(lane) > 0 })
}

func (t *team) idle() bool { return len(t.followUps) == 0 && len(t.lanes[safe]) == 0 && !t.holding() }

// crowded reports whether the team wants more calls than its turns give it.
func (t *team) crowded() bool {
	overdue := func(lane risk) bool {
		return len(t.lanes[lane]) > 0 && time.Since(t.lanes[lane][0].queued) > crowdedAfter
	}
	return overdue(safe) || overdue(unproven) && t.failures.free()
}
