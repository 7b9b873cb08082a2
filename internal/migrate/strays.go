package migrate

import (
	"regexp"

	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/internal/manifest"
)

var embeddedTrigger = regexp.MustCompile(`\btype: +["']?` + lint.BuiltInType + `\b`)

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
		for _, field := range node.Fields() {
			visit(file, field.Value)
		}
		for _, item := range node.List() {
			visit(file, item)
		}
	}
	for _, file := range files {
		for _, document := range file.Documents {
			visit(file, document)
		}
	}
	return findings
}
