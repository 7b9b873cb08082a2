package doctor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/azscaler/azscaler/internal/chain"
	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

const (
	sideBySide = 16
	// secondLooksPerSecond keeps the reads that bypass the shared budget well below it.
	secondLooksPerSecond = 5
)

// ClusterOptions configures [CheckCluster].
type ClusterOptions struct {
	Chain chain.Options
	// Namespace and Name narrow the check to some objects, and Address to some triggers. Each may be empty.
	Namespace, Name, Address string
	// Progress is called after each trigger, one call at a time.
	Progress func(done, total int)
}

// CheckCluster walks the chain of each of azscaler's triggers.
func CheckCluster(ctx context.Context, options ClusterOptions) (*Report, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	shared, err := chain.New(ctx, options.Chain)
	if err != nil {
		return nil, err
	}
	report := &Report{Identity: shared.Environment.String()}
	triggers, err := options.gather(ctx, report)
	if err != nil {
		return nil, err
	}

	w := walker{shared, options.Chain, rate.NewLimiter(secondLooksPerSecond, secondLooksPerSecond)}
	report.Triggers = make([]Walk, len(triggers))
	var (
		group errgroup.Group
		mu    sync.Mutex
	)
	group.SetLimit(sideBySide)
	for i, t := range triggers {
		group.Go(func() error {
			report.Triggers[i] = w.walk(ctx, t)
			mu.Lock()
			defer mu.Unlock()
			report.Checked++
			options.Progress(report.Checked, len(triggers))
			return ctx.Err()
		})
	}
	return report, group.Wait()
}

// gather returns azscaler's triggers, and notes the built-in ones in the report.
func (o ClusterOptions) gather(ctx context.Context, report *Report) (triggers []lint.Trigger, err error) {
	objects, err := o.Chain.Store.Objects(ctx, o.Namespace)
	if err != nil {
		return nil, err
	}
	found := false
	for _, object := range objects {
		if o.Name != "" && object.Name != o.Name {
			continue
		}
		found = true
		for _, t := range lint.TriggersOf(object, nil) {
			if t.CallsAzscaler(o.Address) {
				triggers = append(triggers, t)
			} else if t.Type == lint.BuiltInType {
				report.Findings = append(report.Findings, takeOver(t))
			}
		}
	}
	switch {
	case !found && o.Name != "":
		return nil, errors.New(o.nothingFound())
	case !found && o.Namespace != "":
		report.Findings = append(report.Findings, lint.Finding{Severity: lint.Warning, Message: o.nothingFound()})
	}
	return triggers, nil
}

func (o ClusterOptions) nothingFound() string {
	text := "there is no ScaledObject or ScaledJob"
	if o.Name != "" {
		text += fmt.Sprintf(" %q", o.Name)
	}
	if o.Namespace != "" {
		text += " in the namespace " + o.Namespace
	}
	return text + "; list them with: kubectl get scaledobjects,scaledjobs -A"
}

// takeOver is the note on a trigger of the built-in scaler.
func takeOver(t lint.Trigger) lint.Finding {
	message := fmt.Sprintf("trigger %d uses KEDA's built-in scaler; azscaler migrate converts it", t.Index)
	if _, err := servicebus.ParseTrigger(t.Metadata); err != nil {
		message += ", once this is mended: " + err.Error()
	}
	return t.Finding(lint.Note, message, "type")
}
