package demo

import "testing"

func active(count, target float64) reading { return reading{count, target, true} }

func idle(count, target float64) reading { return reading{count, target, false} }

func TestReplicas(t *testing.T) {
	for name, row := range map[string]struct {
		limits   limits
		readings []reading
		want     int
	}{
		"empty":                    {limits{max: 10}, []reading{idle(0, 5)}, 0},
		"rounded up":               {limits{max: 10}, []reading{active(21, 5)}, 5},
		"a decimal target":         {limits{max: 100}, []reading{active(21, 0.7)}, 30},
		"capped":                   {limits{max: 10}, []reading{active(500, 5)}, 10},
		"below activation":         {limits{max: 10}, []reading{idle(20, 5)}, 0},
		"the minimum":              {limits{min: 2, max: 10}, []reading{idle(0, 5)}, 2},
		"a minimum beats inactive": {limits{min: 1, max: 10}, []reading{idle(20, 5)}, 4},
		"idle":                     {limits{min: 3, max: 10, idle: new(0)}, []reading{idle(0, 5)}, 0},
		"woken from idle":          {limits{min: 3, max: 10, idle: new(0)}, []reading{active(1, 5)}, 3},
		"the greatest demand":      {limits{max: 10}, []reading{active(10, 5), idle(4, 1)}, 4},
	} {
		if got := row.limits.replicas(row.readings); got != row.want {
			t.Errorf("%s: %d replicas, want %d", name, got, row.want)
		}
	}
}

func TestJobs(t *testing.T) {
	two := []reading{active(20, 10), active(6, 1), idle(100, 1)}
	for name, row := range map[string]struct {
		limits   limits
		readings []reading
		want     int
	}{
		"below activation":     {limits{max: 10}, []reading{idle(3, 1)}, 0},
		"on top of the floor":  {limits{min: 2, max: 10}, []reading{active(3, 1)}, 5},
		"capped":               {limits{min: 2, max: 10}, []reading{active(50, 1)}, 10},
		"a floor past the cap": {limits{min: 20, max: 10}, []reading{idle(0, 1)}, 10},
		"the longest queue":    {limits{max: 10}, two, 2},
		"the shortest queue":   {limits{max: 10, combine: "min"}, two, 6},
		"sum":                  {limits{max: 10, combine: "sum"}, two, 8},
		"avg":                  {limits{max: 10, combine: "avg"}, two, 4},
	} {
		if got := row.limits.jobs(row.readings); got != row.want {
			t.Errorf("%s: %d Jobs, want %d", name, got, row.want)
		}
	}
}
