package migrate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/pkg/keda"
)

// move is the migration of one trigger. One that is azscaler's already may still
// have a Key Vault to move, and still needs its access.
type move struct {
	edit
	from    lint.Trigger
	checked lint.Result // of the trigger as it will be
}

// planMoves also returns the triggers that stay with other scalers.
func planMoves(set *lint.Set, address string) (moves []*move, staying []lint.Trigger) {
	converted := map[*keda.Object]*keda.Object{}
	for _, from := range set.Triggers {
		if from.Type != lint.BuiltInType && !from.CallsAzscaler(address) {
			staying = append(staying, from)
			continue
		}
		if converted[from.Object] == nil {
			converted[from.Object] = convert(set, from, address)
		}
		to := from
		to.Object = converted[from.Object]
		to.Trigger = to.Object.Spec.Triggers[to.Index]
		moves = append(moves, newMove(set, from, to))
	}
	return moves, staying
}

// convert returns the object of a trigger as it will be if all its triggers can move.
func convert(set *lint.Set, sibling lint.Trigger, address string) *keda.Object {
	object := *sibling.Object
	object.Spec.Triggers = slices.Clone(object.Spec.Triggers)
	for i, from := range lint.TriggersOf(sibling.Object, sibling.Source) {
		if from.Type != lint.BuiltInType && !from.CallsAzscaler(address) {
			continue
		}
		to := &object.Spec.Triggers[i]
		to.Metadata = map[string]string{}
		maps.Copy(to.Metadata, from.Metadata)
		if from.Type == lint.BuiltInType {
			to.Type, to.Metadata["scalerAddress"] = externalType(from), address
		}
		ref := from.Referenced()
		if auth := set.Authentication(from, ref); auth != nil && auth.Spec.AzureKeyVault != nil && ref == from.Authentication() {
			to.AuthenticationRef, to.Metadata[lint.MetadataKey(ref)] = keda.AuthenticationRef{}, ref.Name
		}
	}
	return &object
}

// externalType asks for pushes only where one can wake a workload that has no replicas.
func externalType(t lint.Trigger) string {
	spec := t.Source.Node.Get("spec")
	lowest := cmp.Or(spec.Get("idleReplicaCount").String(), spec.Get("minReplicaCount").String(), "0")
	if t.Object.TakesPushes() && lowest == "0" {
		return "external-push"
	}
	return "external"
}

func newMove(set *lint.Set, from, to lint.Trigger) *move {
	m := &move{edit: edit{source: from.Source, place: from.Finding("", "", "type")}, from: from, checked: set.Check(to, nil)}
	if to.Type != from.Type {
		m.set(from.Path("type"), to.Type)
		m.findings = slices.Concat(m.checked.Findings, m.differences())
	}
	for _, key := range slices.Sorted(maps.Keys(to.Metadata)) {
		if to.Metadata[key] != from.Metadata[key] {
			m.set(from.Path("metadata", key), to.Metadata[key])
		}
	}
	if to.AuthenticationRef != from.AuthenticationRef {
		m.remove(from.Path("authenticationRef"))
	}
	return m
}
