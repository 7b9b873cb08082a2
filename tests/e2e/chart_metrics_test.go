//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azscaler/azscaler/internal/azuresim"
	"github.com/azscaler/azscaler/tests/cluster"
)

// An alert on a series that does not exist never fires, and nothing else would tell.
func TestChartAlertsAndManualNameRealMetrics(t *testing.T) {
	t.Parallel()
	tm, scaler := newTeam(t), sharedScaler()
	tm.bus.SetQueue("orders", azuresim.Entity{Active: 1})
	tm.Apply(t, tm.namespace, scaled("worker", scaler.External(ownIdentity, tm.queue("orders"))))
	tm.WaitReplicas(t, tm.namespace, "worker", 1)

	rules := tm.Helm(t, "template", cluster.Path("charts", "azscaler"), "--set=prometheusRule.enabled=true", "--show-only=templates/prometheusrule.yaml")
	selectors := regexp.MustCompile(`(azscaler_\w+)\{[^}]*?(?:(result)!?(="\w+"))?\}`).FindAllStringSubmatch(rules, -1)
	if len(selectors) == 0 || len(selectors) != strings.Count(rules, "azscaler_") {
		t.Fatalf("found only the selectors %q in:\n%s", selectors, rules)
	}
	for _, selector := range selectors {
		if !slices.ContainsFunc(scaler.Samples(t, selector[1]), func(s cluster.Sample) bool { return s.Has(selector[2] + selector[3]) }) {
			t.Errorf("no series is like %s", selector[0])
		}
	}

	manual, err := os.ReadFile(cluster.Path("docs", "operations.md"))
	if err != nil {
		t.Fatal(err)
	}
	documented := sortedMatches(`(?m)^\| .(\w+). \|`, strings.Split(strings.Split(string(manual), "\n## Metrics")[1], "\n## ")[0])
	if diff := cmp.Diff(sortedMatches(`# TYPE azscaler_(\w+)`, scaler.Metrics(t)), documented); diff != "" {
		t.Errorf("the metrics differ (-served +documented):\n%s", diff)
	}
}

func sortedMatches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	slices.Sort(groups)
	return groups
}
