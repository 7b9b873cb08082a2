package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// ErrEntangled says that a change could not be made without changing something else.
var ErrEntangled = errors.New("the change would also alter something else, most likely through a YAML anchor")

// Change sets or removes one field.
type Change struct {
	Object *Object
	// Path holds the keys and list indexes that lead to the field. Mappings on the way are added if need be.
	Path []string
	// Value is the field's new value, unless Remove is set.
	Value  string
	Remove bool
}

// splice replaces a stretch of the text.
type splice struct {
	span
	text string
}

// Edit gives the file with the changes made, in its own encoding and with every
// other byte as it was. It reads the result back, and fails with ErrEntangled
// unless that differs from f by exactly the changes.
func (f *File) Edit(changes []Change) (*File, error) {
	if len(changes) == 0 {
		return f, nil
	}
	var splices []splice
	for _, change := range changes {
		if change.Remove {
			splices = append(splices, f.remove(change.Object.Node, change.Path)...)
		} else {
			splices = append(splices, f.set(change.Object.Node, change.Path, change.Value))
		}
	}
	text, ok := apply(f.text, splices)
	if !ok {
		return nil, ErrEntangled
	}
	data, err := f.encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("the new text does not fit the file's encoding: %w", err)
	}
	edited := Parse(f.Name, data)
	if len(edited.Problems) != len(f.Problems) || !reflect.DeepEqual(edited.contents(nil), f.contents(changes)) {
		return nil, ErrEntangled
	}
	return edited, nil
}

// apply fails if two splices overlap. Equal ones, which come from aliases of one anchor, count once.
func apply(text string, splices []splice) (string, bool) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var result strings.Builder
	done, offset := map[splice]bool{}, 0
	for _, s := range splices {
		if done[s] {
			continue
		}
		if s.start < offset {
			return "", false
		}
		result.WriteString(text[offset:s.start] + s.text)
		done[s], offset = true, s.end
	}
	return result.String() + text[offset:], true
}

// contents gives what the documents would hold after the changes.
func (f *File) contents(changes []Change) any {
	byObject := map[*Node][]Change{}
	for _, change := range changes {
		byObject[change.Object.Node] = append(byObject[change.Object.Node], change)
	}
	return (&Node{Kind: Sequence, items: f.Documents}).contents(byObject)
}

func (n *Node) contents(changes map[*Node][]Change) any {
	switch n.Kind {
	case Sequence:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.contents(changes)
		}
		return items
	case Mapping:
		fields := map[string]any{}
		for _, field := range n.fields {
			if !field.Value.isNull() {
				fields[field.Key.text] = field.Value.contents(changes)
			}
		}
		for _, change := range changes[n] {
			change.makeIn(fields, change.Path)
		}
		return fields
	default:
		return n.value()
	}
}

// makeIn makes the change in decoded contents.
func (c Change) makeIn(contents any, path []string) {
	switch contents := contents.(type) {
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(contents) {
			c.makeIn(contents[i], path[1:])
		}
	case map[string]any:
		switch key := path[0]; {
		case len(path) == 1 && c.Remove:
			delete(contents, key)
		case len(path) == 1:
			contents[key] = c.Value
		default:
			if contents[key] == nil && !c.Remove {
				contents[key] = map[string]any{}
			}
			c.makeIn(contents[key], path[1:])
		}
	}
}
