package servicebus

import (
	"strings"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/pkg/fault"
)

func isPrivate(cloudName string) bool { return strings.EqualFold(cloudName, "Private") }

// Host returns the host of the trigger's namespace, and its cloud. It is always
// one of the given clouds, whose first is the default.
func (t Trigger) Host(clouds cloud.Set) (string, cloud.Cloud, error) {
	if t.namespace == "" {
		return "", cloud.Cloud{}, fault.Trigger.Errorf("namespace is missing; with an identity, the trigger must name the Service Bus namespace")
	}
	suffix, chosenBy, err := t.suffix(clouds)
	if err != nil {
		return "", cloud.Cloud{}, err
	}
	host := t.namespace
	if _, written, isHost := strings.Cut(host, "."); !isHost {
		host += "." + suffix
	} else if chosenBy != "" && written != suffix {
		return "", cloud.Cloud{}, fault.Trigger.Errorf("namespace is %s, but %s means hosts under %s; correct one of the two", host, chosenBy, suffix)
	}
	found, err := clouds.OfServiceBus(host)
	return host, found, err
}

// suffix also returns the key that chose it, if any did.
func (t Trigger) suffix(clouds cloud.Set) (suffix, chosenBy string, err error) {
	if t.cloud == "" || isPrivate(t.cloud) {
		if t.endpointSuffix == "" {
			return clouds[0].ServiceBusSuffix, "", nil
		}
		return t.endpointSuffix, "endpointSuffix", nil
	}
	named, ok := clouds.Named(t.cloud)
	if !ok {
		return "", "", fault.Trigger.Errorf("cloud is %s, but must be one of %s, or Private with endpointSuffix", quote(t.cloud), clouds.Names())
	}
	if t.endpointSuffix != "" && t.endpointSuffix != named.ServiceBusSuffix {
		return "", "", fault.Trigger.Errorf("endpointSuffix is %s, but cloud %s uses %s; remove endpointSuffix, or set cloud: Private",
			t.endpointSuffix, named.Name, named.ServiceBusSuffix)
	}
	return named.ServiceBusSuffix, "cloud", nil
}
