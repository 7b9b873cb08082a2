package setup

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/azscaler/azscaler/pkg/cloud"
	"github.com/azscaler/azscaler/scalers/servicebus"
)

// Options are the flags of azscaler setup, as they were typed.
type Options struct {
	For, Namespace, ServiceAccount, Scaler string
	Identity, ResourceGroup, Location      string
	Issuer, Audience, Cloud                string
	ServiceBus, ServiceBusGroup            string
	Queue, Topic, Subscription             string
	Vault, Secret                          string
}

// Plan checks the options and fills in the defaults. It reports every fault at once.
func (o Options) Plan() (Plan, error) {
	plan := Plan{
		Namespace: o.Namespace, Identity: o.Identity, ResourceGroup: o.ResourceGroup, Location: o.Location,
		Trust: Trust{Issuer: o.Issuer, Audience: o.Audience},
	}
	err := errors.Join(o.checkAzureValues(), o.chooseOwner(&plan), o.chooseScope(&plan))
	return plan, err
}

// checkAzureValues leaves Azure's rules to az, and refuses only what az would not take for a value.
func (o Options) checkAzureValues() error {
	var faults []error
	if o.ResourceGroup == "" {
		faults = append(faults, errors.New("--resource-group is missing; name the group that holds the identity"))
	}
	if o.Issuer != "" {
		faults = append(faults, CheckIssuer(o.Issuer))
	}
	for _, flag := range [][2]string{
		{"--identity", o.Identity}, {"--resource-group", o.ResourceGroup}, {"--location", o.Location},
		{"--issuer", o.Issuer}, {"--audience", o.Audience}, {"--servicebus-group", o.ServiceBusGroup},
	} {
		name, value := flag[0], flag[1]
		if strings.IndexAny(value, "-@") == 0 || strings.ContainsFunc(value, unicode.IsControl) {
			faults = append(faults, fmt.Errorf("%s is %q, but must be one line that starts with neither - nor @", name, value))
		}
	}
	return errors.Join(faults...)
}

func (o Options) chooseOwner(plan *Plan) error {
	plan.Owner = Owner(o.For)
	if o.For == "" {
		plan.Owner = Scaler
		if o.ServiceAccount != "" {
			plan.Owner = Workload
		}
	}
	identity, err := "azscaler", error(nil)
	switch {
	case len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("--namespace is %q, but must be the name of a Kubernetes namespace", o.Namespace)
	case plan.Owner != Scaler && plan.Owner != Team && plan.Owner != Workload:
		return fmt.Errorf("--for is %q, but must be scaler, team or workload", o.For)
	case (plan.Owner == Workload) != (o.ServiceAccount != ""):
		return errors.New("--for workload and --service-account go together; give both or neither")
	case plan.Owner == Workload:
		identity = o.Namespace + "-" + label(o.ServiceAccount)
		plan.Trust.Namespace, plan.Trust.ServiceAccount = o.Namespace, o.ServiceAccount
		if len(validation.IsDNS1123Subdomain(o.ServiceAccount)) > 0 {
			err = fmt.Errorf("--service-account is %q, but must be the name of a ServiceAccount", o.ServiceAccount)
		}
	default:
		if plan.Owner == Team {
			identity += "-" + o.Namespace
		}
		err = plan.Trust.SetAccount("--scaler", o.Scaler)
	}
	plan.Identity = cmp.Or(o.Identity, identity)
	return err
}

// SetAccount reads a flag that names the ServiceAccount as NAMESPACE/NAME.
func (t *Trust) SetAccount(flag, value string) error {
	t.Namespace, t.ServiceAccount, _ = strings.Cut(value, "/")
	if len(validation.IsDNS1123Label(t.Namespace))+len(validation.IsDNS1123Subdomain(t.ServiceAccount)) > 0 {
		return fmt.Errorf("%s is %q, but must name a ServiceAccount as NAMESPACE/NAME", flag, value)
	}
	return nil
}

func (o Options) chooseScope(plan *Plan) error {
	clouds := cloud.BuiltIn()
	chosen, known := clouds.Named(cmp.Or(o.Cloud, clouds[0].Name))
	switch {
	case !known:
		return fmt.Errorf("--cloud is %q, but must be one of %s", o.Cloud, clouds.Names())
	case (o.ServiceBus == "") == (o.Vault == ""):
		return errors.New("give either --servicebus or --vault, to say what the identity may read")
	case o.Vault != "":
		return o.vaultScope(plan, chosen)
	default:
		return o.serviceBusScope(plan, chosen)
	}
}

var secretName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,126}$`)

func (o Options) vaultScope(plan *Plan, in cloud.Cloud) (err error) {
	switch {
	case o.Queue+o.Topic+o.Subscription+o.ServiceBusGroup != "":
		return errors.New("--queue, --topic, --subscription and --servicebus-group go with --servicebus, not --vault")
	case !secretName.MatchString(o.Secret):
		return errors.New("--secret must name the vault's secret that holds the connection string, in letters, digits and hyphens")
	}
	plan.Secret = o.Secret
	plan.Vault, plan.Host, err = resource("--vault", o.Vault, in.KeyVaultSuffix)
	return err
}

func (o Options) serviceBusScope(plan *Plan, in cloud.Cloud) (err error) {
	switch {
	case o.Secret != "":
		return errors.New("--secret goes with --vault, not --servicebus")
	case o.Queue != "" && o.Topic+o.Subscription != "":
		return errors.New("give either --queue, or --topic with or without --subscription")
	case o.Subscription != "" && o.Topic == "":
		return errors.New("--subscription names a topic's subscription, so it needs --topic; choose the Azure subscription with az account set")
	}
	// Azure's rules for names are those of a trigger.
	trigger, err := servicebus.ParseTrigger(map[string]string{"queueName": o.Queue, "topicName": o.Topic, "subscriptionName": o.Subscription})
	if err != nil {
		asFlags := strings.NewReplacer("queueName", "--queue", "topicName", "--topic", "subscriptionName", "--subscription",
			`set useRegex: "true"`, "leave this flag out")
		return errors.New(asFlags.Replace(err.Error()))
	}
	trigger, _ = trigger.Complete(nil) // A role may cover more than the one entity that a trigger needs.
	if plan.Topic = trigger.Query.Topic; plan.Topic == "" {
		plan.Queue = trigger.Query.Name
	} else {
		plan.Subscription = trigger.Query.Name
	}
	plan.ServiceBusGroup = cmp.Or(o.ServiceBusGroup, o.ResourceGroup)
	plan.ServiceBus, plan.Host, err = resource("--servicebus", o.ServiceBus, in.ServiceBusSuffix)
	return err
}

// resource takes a name, a host or a URL. The value is not repeated in the error: it may be a connection string.
func resource(flag, value, suffix string) (name, host string, err error) {
	host, ok := cloud.ParseHost(value)
	if !ok {
		return "", "", fmt.Errorf("%s must be a name or a host, such as shop or shop.%s", flag, suffix)
	}
	name, _, isHost := strings.Cut(host, ".")
	if !isHost {
		host += "." + suffix
	}
	return name, host, nil
}
