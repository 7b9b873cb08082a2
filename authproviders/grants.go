package authproviders

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/azscaler/azscaler/pkg/fault"
)

// Use is a namespace's wish to send an identity's token to a host.
type Use struct {
	Identity  string // a client ID, a resource ID or [System]; may be empty if Own
	Own       bool   // it is the scaler's own identity
	Namespace string
	Host      string

	OtherCloud bool // the host is outside the scaler's cloud
	// Labels gives the namespace's labels. It is called only if a selector decides; without it, none admits.
	Labels func() (map[string]string, error)
}

// Admit returns nil if the config allows the use, or else what to add to it.
func (c *Config) Admit(use Use) error {
	own := c.OwnIdentity
	namespaceAdmitted := use.Own && matchesAny(own.Namespaces, use.Namespace)
	if namespaceAdmitted && (matchesAny(own.Hosts, use.Host) || len(own.Hosts) == 0 && !use.OtherCloud) {
		return nil
	}
	var labelsErr error
	id := normalID(use.Identity)
	for _, grant := range c.Grants {
		if normalID(grant.Identity) != id {
			continue
		}
		admitted, err := grant.admits(use)
		if admitted && matchesAny(grant.Hosts, use.Host) {
			return nil
		}
		if err != nil {
			labelsErr = err
		}
		namespaceAdmitted = namespaceAdmitted || admitted
	}
	if labelsErr != nil {
		return labelsErr
	}
	return use.refusal(namespaceAdmitted)
}

func (g Grant) admits(use Use) (bool, error) {
	if named := matchesAny(g.Namespaces, use.Namespace); named || g.selector == nil || use.Labels == nil {
		return named, nil
	}
	found, err := use.Labels()
	return err == nil && g.selector.Matches(labels.Set(found)), err
}

func (u Use) refusal(namespaceAdmitted bool) error {
	who := "identity " + u.Identity
	fix := fmt.Sprintf("add to the chart value grants: {identity: %q, namespaces: [%q], hosts: [%q]}", u.Identity, u.Namespace, u.Host)
	if u.Own {
		who = strings.TrimSpace("azscaler's own identity " + u.Identity)
		ownFix := "add the namespace to the chart value ownIdentity.namespaces"
		if namespaceAdmitted {
			ownFix = "add the host to the chart value ownIdentity.hosts"
		}
		if u.Identity == "" {
			fix = ownFix
		} else {
			fix = ownFix + ", or " + fix
		}
	}
	if namespaceAdmitted {
		return fault.Host.Errorf("namespace %q may not send tokens of %s to %s. If it should, %s", u.Namespace, who, u.Host, fix)
	}
	return fault.Grant.Errorf("namespace %q has no grant for %s. If it should, %s", u.Namespace, who, fix)
}
