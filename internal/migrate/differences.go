package migrate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/internal/doctor/lint"
	"github.com/azscaler/azscaler/pkg/cloud"
)

// newKeys mean nothing to the built-in scaler, and something to azscaler or to KEDA's external scaler.
var newKeys = []string{"measure", "onMissing", "triggerAuthentication", "clusterTriggerAuthentication", "enableTLS", "unsafeSsl", "tlsCertFile"}

// escape matches the likes of \D and \p{Lu}, whose capitals stand for no letter.
var escape = regexp.MustCompile(`\\[pP]\{\w+\}|\\.`)

// differences reports what would mean something else after the move.
func (m *move) differences() (findings lint.Findings) {
	value := func(key string) string { return strings.TrimSpace(m.from.Metadata[key]) }
	report := func(severity lint.Severity, key, message string) {
		findings = append(findings, m.from.Finding(severity, message, "metadata", key))
	}
	for _, key := range newKeys {
		if value(key) != "" {
			report(lint.Warning, key, "the built-in scaler ignored "+key+", which now takes effect")
		}
	}
	if isRegex, _ := strconv.ParseBool(value("useRegex")); isRegex {
		const anyCase = "the pattern now matches in any letter case, so it may count more"
		if strings.ContainsFunc(escape.ReplaceAllString(value("queueName"), ""), unicode.IsUpper) {
			report(lint.Warning, "queueName", anyCase+": Azure lists queues in lower case, where the built-in scaler found no capitals")
		} else if value("subscriptionName") != "" {
			report(lint.Warning, "subscriptionName", anyCase)
		}
		if value("operation") == "avg" {
			report(lint.Warning, "operation", "the average is no longer rounded down, so one message among many entities now wakes the workload; "+
				`to keep it asleep, add 0.999 to activationMessageCount`)
		}
	}
	suffix, _ := cloud.ParseSuffix(value("endpointSuffix"))
	if m.checked.Plan.Identity != nil && value("cloud") == "" && suffix != "" && suffix != cloud.BuiltIn()[0].ServiceBusSuffix {
		report(lint.Error, "endpointSuffix", "the built-in scaler ignores endpointSuffix without cloud: Private and reads the public cloud, "+
			"but azscaler would obey it; remove it, or add cloud: Private")
	}
	if slices.ContainsFunc(m.checked.Needs, func(need lint.Need) bool { return need.Provider == authproviders.Workload }) {
		findings = append(findings, m.checked.Authentication.Finding(lint.Warning, "the built-in scaler ignored identityOwner: workload; "+
			"azscaler signs in as the identity on the workload's ServiceAccount, which needs the role. To keep the old identity, remove identityOwner",
			"spec", "podIdentity", "identityOwner"))
	}
	return findings
}
