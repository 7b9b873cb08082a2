// Package setup writes the script that gives one identity the least access that
// a trigger needs, and the script that takes it away again. It runs nothing.
package setup

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// Owner says whose identity it is.
type Owner string

// The owners of an identity.
const (
	// Scaler is the identity that azscaler has of its own.
	Scaler Owner = "scaler"
	// Team is a further identity that trusts azscaler, and is granted to one namespace.
	Team Owner = "team"
	// Workload is an identity that trusts one workload's ServiceAccount.
	Workload Owner = "workload"
)

// Plan describes the identity and what it may read.
type Plan struct {
	Owner Owner
	// Namespace is where the ScaledObject lives.
	Namespace string

	// The managed identity. An empty Location means the resource group's.
	Identity, ResourceGroup, Location string
	Trust                             Trust

	// Either ServiceBus or Vault is set. With no Queue or Topic, the role covers the whole namespace.
	ServiceBus, ServiceBusGroup string
	Queue, Topic, Subscription  string
	Vault, Secret               string
	// Host is the host of the one or the other.
	Host string
}

// Trust is a federated credential: the ServiceAccount tokens that an identity accepts.
type Trust struct {
	Issuer, Audience          string
	Namespace, ServiceAccount string
}

// Subject is the ServiceAccount as its tokens name it.
func (t Trust) Subject() string {
	return "system:serviceaccount:" + t.Namespace + ":" + t.ServiceAccount
}

// name differs between clusters, whose credentials would otherwise overwrite each other.
func (t Trust) name() string {
	digest := sha256.Sum256([]byte(t.Issuer + "\n" + t.Subject()))
	return fmt.Sprintf("%s-%x", label(t.Namespace+"-"+t.ServiceAccount), digest[:4])
}

func (p Plan) role() string {
	if p.Vault != "" {
		return "Key Vault Secrets User"
	}
	return "Azure Service Bus Data Receiver"
}

// scopeWithin is the role's scope, relative to the vault or the namespace.
func (p Plan) scopeWithin() string {
	// Resource Manager writes a name's "/" as "~".
	escape := strings.NewReplacer("/", "~").Replace
	switch {
	case p.Vault != "":
		return "/secrets/" + p.Secret
	case p.Queue != "":
		return "/queues/" + escape(p.Queue)
	case p.Subscription != "":
		return "/topics/" + escape(p.Topic) + "/subscriptions/" + p.Subscription
	case p.Topic != "":
		return "/topics/" + escape(p.Topic)
	default:
		return ""
	}
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// label makes a name that both Kubernetes and Azure accept.
func label(text string) string {
	text = notInLabel.ReplaceAllString(strings.ToLower(text), "-")
	if text = strings.Trim(text[:min(len(text), 63)], "-"); text != "" {
		return text
	}
	return "identity"
}
