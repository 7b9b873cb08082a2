package authproviders

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/azscaler/azscaler/pkg/fault"
)

// slowLoads count from 1, take 5 seconds each, and are kept for a minute.
func slowLoads() func(context.Context) (lease[int32], error) {
	var loads atomic.Int32
	return keptFor(time.Minute, func(ctx context.Context) (int32, error) {
		select {
		case <-time.After(5 * time.Second):
			return loads.Add(1), nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
}

func TestCacheWaitsOnlyAsLongAsItMust(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, load := newCache[string, int32](t.Context(), 2*time.Second, time.Minute), slowLoads()
		want := func(what string, rejected bool, value int32, wait time.Duration) {
			start := time.Now()
			if got, err := c.get(t.Context(), "key", rejected, load); got != value || err != nil || time.Since(start) != wait {
				t.Errorf("%s: got %d, %v after %s; want %d after %s", what, got, err, time.Since(start), value, wait)
			}
		}
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() { want("callers share the first load", false, 1, 5*time.Second) })
		}
		callers.Wait()
		want("a fresh value", false, 1, 0)

		time.Sleep(time.Minute)
		want("a slow renewal", false, 1, 2*time.Second)
		want("the same renewal", false, 1, 0)
		time.Sleep(4 * time.Second)
		want("after the renewal", false, 2, 0)
		want("a rejected value", true, 3, 5*time.Second)
	})
}

func TestALoadOutlivesTheRequestThatBeganIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, load := newCache[string, int32](t.Context(), 0, time.Minute), slowLoads()
		hurried, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.get(hurried, "key", false, load); fault.ReasonOf(err) != fault.Unavailable {
			t.Errorf("got %v, want a fault that passes", err)
		}
		time.Sleep(5 * time.Second)
		if got, err := c.get(hurried, "key", false, load); got != 1 || err != nil {
			t.Errorf("got %d, %v; want the first load's value", got, err)
		}
	})
}
