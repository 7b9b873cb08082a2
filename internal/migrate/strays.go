package migrate

import (
	"regexp"

	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/internal/manifest"
)

// embeddedTrigger matches YAML within a text, but not a sentence that mentions the type.
var embeddedTrigger = regexp.MustCompile(`(?m)\btype: +["']?` + lint.BuiltInType + `["']?\s*($|[,}#])`)

// strays names the built-in triggers outside KEDA's objects: in a chart's values, or in a patch.
func strays(files []*manifest.File, set *lint.Set) (findings lint.Findings) {
	known := map[*manifest.Node]bool{}
	for _, t := range set.Triggers {
		known[t.Source.Node.Get(t.Path("type")...)] = true
	}
	var visit func(file *manifest.File, node *manifest.Node)
	visit = func(file *manifest.File, node *manifest.Node) {
		stray := node.Get("type")
		if embeddedTrigger.MatchString(node.String()) {
			stray = node
		} else if stray.String() != lint.BuiltInType {
			stray = nil
		}
		if stray != nil && !known[stray] {
			findings = append(findings, lint.At(manifest.Position{File: file.Name, Line: stray.Line}, lint.Error,
				"not converted: this trigger is not part of a readable keda.sh ScaledObject or ScaledJob; convert it by hand"))
		}
		for _, child := range node.Children() {
			visit(file, child)
		}
	}
	for _, file := range files {
		for _, document := range file.Documents {
			visit(file, document)
		}
	}
	return findings
}
