package servicebus

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// ownKeys are the metadata keys that mean something to azscaler.
var ownKeys = []string{
	"queueName", "topicName", "subscriptionName", "namespace", "connectionFromEnv",
	"messageCount", "activationMessageCount", "useRegex", "operation", "cloud", "endpointSuffix",
	"triggerAuthentication", "clusterTriggerAuthentication", "measure", "onMissing",
}

// KEDA's own keys for external triggers pass, and so do the leftovers of old generators.
var (
	kedaKeys     = []string{"scalerAddress", "enableTLS", "unsafeSsl", "tlsCertFile"}
	leftoverKeys = []string{"direction", "name", "type", "metricName"}
)

// formerKeys are names that users remember from old releases and from other scalers.
var formerKeys = map[string]string{
	"queuelength":           "messageCount",
	"targetvalue":           "messageCount",
	"threshold":             "messageCount",
	"activationqueuelength": "activationMessageCount",
	"activationtargetvalue": "activationMessageCount",
	"activationthreshold":   "activationMessageCount",
	"queue":                 "queueName",
	"topic":                 "topicName",
	"subscription":          "subscriptionName",
	"issessionsenabled":     "measure: sessions",
}

const whereConnectionsGo = "keep the connection string in a Secret, and name it as the parameter connection of a TriggerAuthentication, " +
	"or put the name of the workload's variable in connectionFromEnv"

// checkKey says what is wrong with a metadata key, or nothing.
func checkKey(key string) string {
	lower := strings.ToLower(key)
	switch {
	case slices.Contains(ownKeys, key), slices.Contains(kedaKeys, key), slices.Contains(leftoverKeys, key):
		return ""
	case lower == "connection" || lower == "connectionstring":
		return key + " does not belong in the trigger's metadata; " + whereConnectionsGo
	case strings.HasPrefix(lower, "identity"):
		return fmt.Sprintf("%s does not belong in the trigger's metadata; put it under podIdentity in a TriggerAuthentication", quote(key))
	case lower == "cacert" || lower == "tlsclientcert" || lower == "tlsclientkey":
		return key + " does not belong in the trigger's metadata; KEDA takes it as a parameter of the authenticationRef"
	case formerKeys[lower] != "":
		return fmt.Sprintf("unknown key %s; use %s", quote(key), formerKeys[lower])
	}
	nearest, isSlip := nearestKey(lower)
	if isSlip {
		return fmt.Sprintf("unknown key %s; did you mean %s?", quote(key), nearest)
	}
	return fmt.Sprintf("unknown key %s; remove it (the nearest known key is %s)", quote(key), nearest)
}

// nearestKey never offers a leftover, which would pass and do nothing.
func nearestKey(lower string) (nearest string, isSlip bool) {
	lower = lower[:min(len(lower), 64)]
	distance := func(key string) int { return levenshtein.ComputeDistance(lower, strings.ToLower(key)) }
	nearest = slices.MinFunc(slices.Concat(ownKeys, kedaKeys), func(a, b string) int { return distance(a) - distance(b) })
	return nearest, distance(nearest) <= len(nearest)/3
}
