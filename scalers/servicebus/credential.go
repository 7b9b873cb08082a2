package servicebus

import "github.com/Azure/azure-sdk-for-go/sdk/azcore"

// Credential is a way into one Service Bus namespace: an identity, or the
// connection string that [Trigger.Connect] read.
type Credential struct {
	Host     string
	Identity Identity

	connection string
}

// Identity gives tokens for Service Bus. Readings are shared among identities
// that are ==, so its value must hold everything that shapes its tokens.
type Identity interface {
	azcore.TokenCredential
	// String is its ID, for messages.
	String() string
}

// String describes the credential without its secret.
func (c Credential) String() string {
	if c.Identity != nil {
		return "identity " + c.Identity.String()
	}
	return "the connection string"
}

// entityID names a queue, or a subscription of a topic, in lower case.
type entityID struct{ topic, name string }

func (id entityID) path() string {
	if id.topic == "" {
		return id.name
	}
	return id.topic + "/subscriptions/" + id.name
}
