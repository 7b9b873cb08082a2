package migrate

import (
	"maps"
	"slices"

	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/internal/manifest"
)

// edit is the changes to one trigger or authentication, which are made all or not at all.
type edit struct {
	source   *manifest.Object
	changes  []manifest.Change
	findings lint.Findings
	// place is a finding with no message, at the line that stands for the whole edit.
	place lint.Finding
}

func (e *edit) set(path []string, value string) {
	e.changes = append(e.changes, manifest.Change{Object: e.source, Path: path, Value: value})
}

func (e *edit) remove(path []string) {
	e.changes = append(e.changes, manifest.Change{Object: e.source, Path: path, Remove: true})
}

func (e *edit) say(severity lint.Severity, message string) {
	finding := e.place
	finding.Severity, finding.Message = severity, message
	e.findings = append(e.findings, finding)
}

func (e *edit) blocked() bool { return e.findings.Count(lint.Error) > 0 }

// report leaves out the warnings about a change that is not made.
func (e *edit) report() lint.Findings {
	if !e.blocked() {
		return e.findings
	}
	var errors lint.Findings
	for _, finding := range e.findings {
		if finding.Severity == lint.Error {
			finding.Message = "not converted: " + finding.Message
			errors = append(errors, finding)
		}
	}
	return errors
}

// apply makes the edits that are not blocked, and returns the new form of each
// changed file. If some edit cannot be made, it is blocked, and ok is false.
func apply(edits []*edit) (edited map[*manifest.File]*manifest.File, ok bool) {
	byFile := map[*manifest.File]map[int][]*edit{}
	for _, e := range edits {
		if file := e.source.File; len(e.changes) > 0 && !e.blocked() {
			if byFile[file] == nil {
				byFile[file] = map[int][]*edit{}
			}
			byFile[file][e.source.Document] = append(byFile[file][e.source.Document], e)
		}
	}
	edited, ok = map[*manifest.File]*manifest.File{}, true
	for file, documents := range byFile {
		edited[file] = applyTo(file, slices.Collect(maps.Values(documents)))
		ok = ok && edited[file] != nil
	}
	return edited, ok
}

// applyTo returns nil on failure, having found the documents at fault by halving.
// Edits within one document stay together, since anchors can tie them to each other.
func applyTo(file *manifest.File, documents [][]*edit) *manifest.File {
	var changes []manifest.Change
	for _, e := range slices.Concat(documents...) {
		changes = append(changes, e.changes...)
	}
	edited, err := file.Edit(changes)
	if err == nil {
		return edited
	}
	if half := len(documents) / 2; half > 0 {
		if first, second := applyTo(file, documents[:half]), applyTo(file, documents[half:]); first == nil || second == nil {
			return nil
		}
	}
	for _, e := range slices.Concat(documents...) {
		e.say(lint.Error, err.Error()+"; write the shared part out, or convert this document by hand")
	}
	return nil
}
