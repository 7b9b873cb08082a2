package demo

import (
	"cmp"
	"math"
	"slices"
)

// reading is what KEDA learns of one trigger in one poll.
type reading struct {
	count  float64
	target float64
	active bool
}

func (r reading) demand() float64 { return r.count / r.target }

// limits is what a ScaledObject or ScaledJob says of its own size.
type limits struct {
	min, max int
	idle     *int   // a ScaledObject's idleReplicaCount
	combine  string // a ScaledJob's multipleScalersCalculation
}

// replicas is where KEDA and the HPA take a ScaledObject's target, once their
// cooldown and stabilization have passed.
func (l limits) replicas(readings []reading) int {
	if !slices.ContainsFunc(readings, func(r reading) bool { return r.active }) {
		switch {
		case l.idle != nil:
			return *l.idle
		case l.min == 0:
			return 0
		}
	}
	// The HPA knows nothing of activation: it follows the greatest demand.
	demand := 1.0
	for _, r := range readings {
		demand = max(demand, r.demand())
	}
	return max(l.min, roundUp(min(demand, float64(l.max))))
}

// jobs is how many Jobs KEDA keeps running for a ScaledJob, under the default
// strategy. The minimum stands by on top of those that have work.
func (l limits) jobs(readings []reading) int {
	standby := min(l.min, l.max)
	room := float64(l.max - standby)
	active := slices.DeleteFunc(slices.Clone(readings), func(r reading) bool { return !r.active })
	if len(active) == 0 {
		return standby
	}
	// KEDA picks by the count of messages, not by the Jobs that they need.
	byCount := func(a, b reading) int { return cmp.Compare(a.count, b.count) }
	switch l.combine {
	case "sum", "avg":
	case "min":
		active = []reading{slices.MinFunc(active, byCount)}
	default:
		active = []reading{slices.MaxFunc(active, byCount)}
	}
	var demand float64
	for _, r := range active {
		demand += min(r.demand(), room)
	}
	if l.combine == "avg" {
		demand /= float64(len(active))
	}
	return standby + roundUp(min(demand, room))
}

// roundUp is not fooled by a quotient such as 21 / 0.7, which lands just above 30.
func roundUp(x float64) int { return int(math.Ceil(x - 1e-9)) }
