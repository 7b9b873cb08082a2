package lint

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/fault"
	"github.com/azscaler/azscaler/pkg/keda"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

// Result is what the manifests say about one trigger.
type Result struct {
	Findings Findings
	// Authentication is nil if the trigger names none, or the files lack it.
	Authentication *Authentication
	Plan           authproviders.Plan
	Needs          []Need
}

// Need is an identity whose token must go to a host. The host is empty if only a cluster can tell.
type Need struct {
	authproviders.Claim
	Host  string
	Cloud cloud.Cloud
}

// checker gathers the result for one trigger.
type checker struct {
	Result
	set     *Set
	trigger Trigger
	// clouds is nil if the scaler's config is not at hand.
	clouds cloud.Set
}

// Check applies every rule that needs neither a cluster nor Azure to a trigger for
// azscaler. clouds are those that the scaler knows, or nil if that is unknown.
func (s *Set) Check(t Trigger, clouds cloud.Set) Result {
	c := &checker{set: s, trigger: t, clouds: clouds}
	c.checkForm()
	parsed, err := servicebus.ParseTrigger(t.Metadata)
	c.reportProblems(err)
	if c.checkAuthentication() && err == nil {
		c.checkSources(parsed)
	}
	return c.Result
}

func (c *checker) report(severity Severity, message string, keys ...string) {
	c.Findings = append(c.Findings, c.trigger.Finding(severity, message, keys...))
}

func (c *checker) reportProblems(err error) {
	problems, _ := errors.AsType[servicebus.Problems](err)
	for _, problem := range problems {
		if isPlaceholder(c.trigger.Metadata[problem.Key]) {
			problem.Text = problem.Key + holdsPlaceholder
		}
		c.report(Error, problem.Text, "metadata", problem.Key)
	}
}

const holdsPlaceholder = " holds a template's placeholder; render the manifest first"

// isPlaceholder knows those of Helm, Flux and envsubst, Kustomize, and Azure Pipelines.
var isPlaceholder = regexp.MustCompile(`\{\{|\$[{(]|#\{`).MatchString

var triggerFields = []string{"type", "name", "metadata", "authenticationRef", "metricType", "useCachedMetrics"}

// checkForm is about what KEDA and the API server make of the trigger.
func (c *checker) checkForm() {
	t := c.trigger
	if address := t.Metadata["scalerAddress"]; strings.TrimSpace(address) == "" {
		c.report(Error, "scalerAddress is missing; set it to azscaler's Service, such as "+DefaultAddress, "metadata")
	} else if err := CheckAddress("scalerAddress", address); err != nil && !isPlaceholder(address) {
		c.report(Error, err.Error(), "metadata", "scalerAddress")
	}
	for _, field := range t.Source.Node.Get(t.Path()...).Fields() {
		// Only a warning, since a later KEDA may add a field.
		if key := field.Key.String(); !slices.Contains(triggerFields, key) {
			c.report(Warning, fmt.Sprintf("a trigger has no field %q, so it has no effect; correct it, or indent it under metadata", key), key)
		}
	}
	for _, field := range t.Source.Node.Get(t.Path("metadata")...).Fields() {
		if key := field.Key.String(); t.Metadata[key] != "" && !field.Value.IsString() {
			c.report(Warning, fmt.Sprintf("the API server takes only text in a trigger's metadata; put the value of %q in quotes", key), "metadata", key)
		}
	}
	if slices.ContainsFunc(t.Object.Spec.Triggers, func(other keda.Trigger) bool {
		return other.External() && maps.Equal(other.Metadata, t.Metadata) && other.Authentication() != t.Authentication()
	}) {
		c.report(Error, "two triggers have the same metadata but different authentications, and KEDA does not say which is asking; "+
			"tell them apart with the metadata key name")
	}
}

// checkSources follows the trigger to its entity and its credential.
func (c *checker) checkSources(parsed servicebus.Trigger) {
	auth, wanted := c.Authentication, parsed.Parameters()
	namespaceUnknown := slices.Contains(wanted, "namespace") && auth.supplies("namespace")
	if !slices.ContainsFunc(wanted, func(name string) bool { return name != "namespace" && auth.supplies(name) }) {
		_, err := parsed.Complete(nil)
		c.reportProblems(err)
	}
	switch identity := c.Plan.Identity; {
	case identity != nil && namespaceUnknown:
		c.need(*identity, "", cloud.Cloud{})
	case identity != nil:
		host, in, err := parsed.Host(c.knownClouds())
		if c.hostIsFine(err, c.trigger.Finding(Error, "", "metadata", "namespace")) {
			c.need(*identity, host, in)
		}
	case auth.supplies("connection"):
		wanted = append(wanted, "connection")
	case parsed.ConnectionVariable != "":
		c.checkVariable(parsed.ConnectionVariable)
	case auth != nil:
		c.Findings = append(c.Findings, auth.Finding(Error, "it gives neither an identity nor the parameter connection (spelt just so); "+
			"add podIdentity: {provider: azure-workload}, or a source with parameter: connection", "spec"))
	default:
		c.report(Error, "the trigger has no way to sign in; name a TriggerAuthentication with podIdentity or the parameter connection, "+
			"or set connectionFromEnv", c.trigger.AuthenticationKeys()...)
	}
	if identity := c.Plan.VaultIdentity; identity != nil && slices.ContainsFunc(wanted, auth.vaultSupplies) {
		in, err := c.knownClouds().OfKeyVault(c.Plan.VaultHost)
		if c.hostIsFine(err, auth.Finding(Error, "", "spec", "azureKeyVault", "vaultUri")) {
			c.need(*identity, c.Plan.VaultHost, in)
		}
	}
}

func (c *checker) need(claim authproviders.Claim, host string, in cloud.Cloud) {
	c.Needs = append(c.Needs, Need{claim, host, in})
	if claim.Provider == authproviders.Workload {
		c.checkServiceAccount()
	}
}

func (c *checker) knownClouds() cloud.Set {
	if c.clouds == nil {
		return cloud.BuiltIn()
	}
	return c.clouds
}

// hostIsFine reports err at the finding's place. A host of an unknown cloud is
// only a warning while the scaler's config, which may add the cloud, is not at hand.
func (c *checker) hostIsFine(err error, finding Finding) bool {
	if err == nil {
		return true
	}
	if c.clouds == nil && fault.ReasonOf(err) == fault.Host {
		finding.Severity = Warning
	}
	finding.Message = err.Error()
	c.Findings = append(c.Findings, finding)
	return finding.Severity == Warning
}
