// Package migrate rewrites triggers for KEDA's built-in Service Bus scaler into
// triggers for azscaler, and works out what else has to change around them.
package migrate

import (
	"io"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/internal/manifest"
)

// Options configures [Run].
type Options struct {
	// Address is the scalerAddress to write.
	Address string
	// Namespace is that of the objects that name none. It may be empty.
	Namespace string
}

// Result is a migration that has not been saved.
type Result struct {
	// Files holds every file, and Changed those that now differ.
	Files, Changed []*manifest.File
	// Converted counts the built-in triggers that were rewritten.
	Converted int
	// Findings holds an error for each thing left as it is, and a warning for each change of meaning.
	Findings lint.Findings
	// Access is what the converted triggers need of the chart and of Azure.
	Access Access
}

// Run migrates the files, which may refer to each other's objects.
func Run(files []*manifest.File, options Options) *Result {
	set := lint.Load(files, options.Namespace, lint.BuiltInType)
	moves, staying := planMoves(set, options.Address)
	providers := planProviders(set, moves, staying)
	var edits []*edit
	for _, move := range moves {
		edits = append(edits, &move.edit)
	}
	for _, provider := range providers {
		edits = append(edits, &provider.edit)
	}

	// An edit that proves impossible can hold back others, so try until none does.
	var edited map[*manifest.File]*manifest.File
	for settled := false; !settled; {
		for _, provider := range providers {
			provider.keepInStep()
		}
		edited, settled = apply(edits)
	}

	result := &Result{Findings: slices.Concat(set.Findings, strays(files, set)), Access: accessFor(set, moves, staying)}
	for _, edit := range edits {
		result.Findings = append(result.Findings, edit.report()...)
	}
	if len(moves) > 0 {
		for _, overlay := range lint.Overlays(files) {
			result.Findings = append(result.Findings, lint.At(overlay.Position, lint.Warning,
				"a patch can drop scalerAddress, or need other grants than those printed. "+overlay.Advice("doctor")))
		}
	}
	result.Findings = result.Findings.Sorted()
	for _, move := range moves {
		if move.from.Type == lint.BuiltInType && !move.blocked() {
			result.Converted++
		}
	}
	for _, file := range files {
		if changed := edited[file]; changed != nil {
			file, result.Changed = changed, append(result.Changed, changed)
		}
		result.Files = append(result.Files, file)
	}
	return result
}

// WriteFiles writes one file exactly as it would be saved, or several as one stream of UTF-8 documents.
func (r *Result) WriteFiles(w io.Writer) error {
	if len(r.Files) == 1 {
		_, err := w.Write(r.Files[0].Data)
		return err
	}
	for _, file := range r.Files {
		text := "---\n# Source: " + lint.Printable(file.Name) + "\n" + file.Text()
		if !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
	}
	return nil
}
