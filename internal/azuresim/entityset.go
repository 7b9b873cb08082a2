package azuresim

import (
	"slices"
	"strings"
)

type namedEntity struct {
	Entity
	name  string // in lower case
	title string // as replies spell it
}

// entitySet is sorted by name, so that a page of a list is a slice of it.
type entitySet []*namedEntity

func (s *entitySet) search(name string) (int, bool) {
	return slices.BinarySearchFunc(*s, name, func(e *namedEntity, name string) int { return strings.Compare(e.name, name) })
}

func (s *entitySet) get(name string) *namedEntity {
	if i, found := s.search(name); found {
		return (*s)[i]
	}
	return nil
}

func (s *entitySet) put(title string, state Entity) {
	name := strings.ToLower(title)
	if i, found := s.search(name); found {
		(*s)[i].Entity = state
	} else {
		*s = slices.Insert(*s, i, &namedEntity{state, name, title})
	}
}

func (s *entitySet) remove(name string) {
	if i, found := s.search(name); found {
		*s = slices.Delete(*s, i, i+1)
	}
}

func page[T any](all []T, skip, top int) []T {
	rest := all[min(skip, len(all)):]
	return rest[:min(top, len(rest))]
}
