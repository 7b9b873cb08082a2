package servicebus

// tally is a count over what is known. It has no time if that is not enough.
type tally struct {
	Reading
	verdict error // is Azure's answer too, such as that the queue does not exist
}

// tallyOf counts entities. The time is that of the oldest reading among them.
func (q Query) tallyOf(entities []*entity, missing bool) (t tally) {
	var sum, largest int64
	for _, e := range entities {
		count, at, err := e.count(q.Measure)
		switch {
		case at.IsZero():
			return tally{}
		case err != nil:
			return tally{Reading{At: at}, err}
		case t.At.IsZero() || at.Before(t.At):
			t.At = at
		}
		if !e.missing {
			sum, largest = sum+count, max(largest, count)
			t.Entities++
			t.RequiresSession = t.RequiresSession || e.state.requiresSession
		}
	}
	switch {
	case missing && !q.zeroIfMissing:
		t.verdict = errMissing
	case q.operation == "max":
		t.Count = float64(largest)
	case q.operation == "avg":
		t.Count = float64(sum) / float64(max(t.Entities, 1))
	default:
		t.Count = float64(sum)
	}
	return t
}
