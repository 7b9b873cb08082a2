package lint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/azscaler/azscaler/internal/manifest"
	"github.com/azscaler/azscaler/pkg/keda"
)

// BuiltInType is the type of a trigger for KEDA's own Service Bus scaler.
const BuiltInType = "azure-servicebus"

// Trigger is a trigger and its place.
type Trigger struct {
	keda.Trigger
	Object *keda.Object
	Index  int
	// Source is nil for an object from a cluster.
	Source *manifest.Object
}

// TriggersOf lists an object's triggers.
func TriggersOf(object *keda.Object, source *manifest.Object) []Trigger {
	triggers := make([]Trigger, len(object.Spec.Triggers))
	for i, trigger := range object.Spec.Triggers {
		triggers[i] = Trigger{trigger, object, i, source}
	}
	return triggers
}

// CallsAzscaler reports whether the trigger is for the scaler at address. With no
// address it goes by appearances, since a Service can have any name.
func (t Trigger) CallsAzscaler(address string) bool {
	namesEntity := t.Metadata["queueName"]+t.Metadata["subscriptionName"] != ""
	return t.External() && (isAzscaler(t.Metadata["scalerAddress"], address) || address == "" && namesEntity)
}

func isAzscaler(given, address string) bool {
	if address == "" {
		return strings.Contains(given, "azscaler")
	}
	return strings.TrimSpace(given) == address
}

// Path leads from the object to a field of the trigger.
func (t Trigger) Path(keys ...string) []string {
	return slices.Concat([]string{"spec", "triggers", strconv.Itoa(t.Index)}, keys)
}

// Finding returns a finding about the trigger, or about one of its fields.
func (t Trigger) Finding(severity Severity, message string, keys ...string) Finding {
	return about(t.Source, t.Object.String(), severity, message, t.Path(keys...))
}

// Referenced is the authentication that KEDA itself reads for the trigger.
func (t Trigger) Referenced() keda.AuthenticationRef {
	return keda.Trigger{AuthenticationRef: t.AuthenticationRef}.Authentication()
}

// AuthenticationKeys is the field that names the authentication which azscaler uses.
func (t Trigger) AuthenticationKeys() []string {
	if ref := t.Authentication(); strings.TrimSpace(t.Metadata[MetadataKey(ref)]) != "" {
		return []string{"metadata", MetadataKey(ref)}
	}
	return []string{"authenticationRef", "name"}
}

// MetadataKey is the key that names an authentication to azscaler alone.
func MetadataKey(ref keda.AuthenticationRef) string {
	if ref.Kind == keda.ClusterTriggerAuthentication {
		return "clusterTriggerAuthentication"
	}
	return "triggerAuthentication"
}

// Advise reports the mistakes that leave no Event from azscaler, because KEDA
// never passes them on. referenced is the object behind [Trigger.Referenced], or nil.
func (t Trigger) Advise(referenced *keda.Authentication) (findings Findings) {
	if referenced != nil && referenced.Spec.AzureKeyVault != nil {
		findings = append(findings, t.Finding(Warning, "KEDA opens the Key Vault of an authenticationRef itself, and never starts the trigger if it cannot; "+
			"replace authenticationRef by the metadata key "+MetadataKey(t.Referenced())+": "+referenced.Name, "authenticationRef"))
	}
	if t.Type == "external-push" && !t.Object.TakesPushes() {
		findings = append(findings, t.Finding(Note, "azscaler pushes nothing to a ScaledJob or past scalingModifiers; type: external does the same with one stream less", "type"))
	}
	return findings
}

// Authentication is an authentication in a file.
type Authentication struct {
	*keda.Authentication
	Source *manifest.Object
}

// Finding returns a finding about the field at path.
func (a *Authentication) Finding(severity Severity, message string, path ...string) Finding {
	return about(a.Source, a.String(), severity, message, path)
}

// podIdentityPaths leads to the two places where an authentication can ask for an identity.
var podIdentityPaths = [][]string{{"spec", "podIdentity"}, {"spec", "azureKeyVault", "podIdentity"}}

// WithProvider gives the paths of the pod identities that name the provider.
func (a *Authentication) WithProvider(provider string) (paths [][]string) {
	for _, path := range podIdentityPaths {
		if strings.EqualFold(strings.TrimSpace(a.Source.Node.Get(path...).Get("provider").String()), provider) {
			paths = append(paths, path)
		}
	}
	return paths
}

func about(source *manifest.Object, object string, severity Severity, message string, path []string) Finding {
	finding := Finding{Severity: severity, Message: message}
	if source != nil {
		finding = At(source.At(path...), severity, message)
	}
	finding.Object = object
	return finding
}
