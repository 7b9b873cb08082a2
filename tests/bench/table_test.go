//go:build e2e

package bench

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"text/tabwriter"
)

// side is a column of the table.
type side int

const (
	baseline side = iota
	azscaler
)

// line is one figure of one piece of work, for both sides.
type line struct {
	work, figure string
	target       target
	values       [2]float64 // NaN where a side was not measured.
}

type table []*line

func (t *table) record(work, figure string, s side, value float64, target target) {
	i := slices.IndexFunc(*t, func(l *line) bool { return l.work == work && l.figure == figure })
	if i < 0 {
		i = len(*t)
		*t = append(*t, &line{work: work, figure: figure, target: target, values: [2]float64{math.NaN(), math.NaN()}})
	}
	(*t)[i].values[s] = value
}

func (t *table) print(out io.Writer) {
	fmt.Fprintf(out, "\n%d cores, %s/%s, %s; Azure is simulated and takes %v a call.\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), latency)
	fmt.Fprint(out, "The baseline is KEDA's built-in scaler unless the work names another.\n\n")
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "WORK\tFIGURE\tBASELINE\tAZSCALER\tRATIO\tTARGET")
	var works []string
	for _, l := range *t {
		if !slices.Contains(works, l.work) {
			works = append(works, l.work)
		}
	}
	for _, work := range works {
		heading := work
		for _, l := range *t {
			if l.work == work {
				base, ours := l.values[baseline], l.values[azscaler]
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", heading, l.figure, number(base), number(ours), ratio(base, ours), l.target.verdict(base, ours))
				heading = ""
			}
		}
	}
	w.Flush()
	fmt.Fprintln(out)
}

func number(value float64) string {
	switch {
	case math.IsNaN(value):
		return "-"
	case value >= 1000:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
}

func ratio(base, ours float64) string {
	switch {
	case base > 0 && ours >= base:
		return number(ours/base) + "x"
	case ours > 0 && ours < base:
		return "1/" + number(base/ours)
	default:
		return "-"
	}
}

// target is a ceiling on azscaler's figure. A miss is printed and fails nothing, since a busy
// machine can cause one.
type target struct {
	text    string
	ceiling func(base float64) float64
}

var none target

func atMost(limit float64) target {
	return target{"at most " + number(limit), func(float64) float64 { return limit }}
}

func timesFewer(n float64) target {
	return target{"at most 1/" + number(n), func(base float64) float64 { return base / n }}
}

func atMostTimes(n float64) target {
	return target{"at most " + number(n) + "x", func(base float64) float64 { return base * n }}
}

func (t target) verdict(base, ours float64) string {
	switch {
	case t.ceiling == nil:
		return ""
	case ours <= t.ceiling(base):
		return t.text + ": met"
	case ours > t.ceiling(base):
		return t.text + ": MISSED"
	default:
		return t.text + ": not measured"
	}
}
