package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func queueOptions() Options {
	return Options{
		For: "team", Namespace: "shop", Scaler: "keda/azscaler", Identity: "shop-id", ResourceGroup: "rg",
		Issuer: "https://issuer.example/", Audience: "api://AzureADTokenExchange", ServiceBus: "acme-bus", Queue: "orders",
	}
}

func TestNamesAreTakenAsPeoplePasteThem(t *testing.T) {
	options := queueOptions()
	options.ServiceBus, options.Queue = " https://ACME-bus.servicebus.windows.net:443/", "Orders/$DeadLetterQueue\n"
	got, err := options.Plan()
	if diff := cmp.Diff(queuePlan(), got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestWrongOptionsNameTheirFlag(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"--resource-group is missing":           func(o *Options) { o.ResourceGroup = "" },
		`--identity is "@file"`:                 func(o *Options) { o.Identity = "@file" },
		`--location is "a\nb"`:                  func(o *Options) { o.Location = "a\nb" },
		"does not start with https://":          func(o *Options) { o.Issuer = "issuer.example" },
		`--for is "me"`:                         func(o *Options) { o.For = "me" },
		"--service-account go together":         func(o *Options) { o.For = "workload" },
		`--service-account is "A B"`:            func(o *Options) { o.For, o.ServiceAccount = "", "A B" },
		`--namespace is "a.b"`:                  func(o *Options) { o.Namespace = "a.b" },
		`--scaler is "azscaler"`:                func(o *Options) { o.Scaler = "azscaler" },
		`--cloud is "moon"`:                     func(o *Options) { o.Cloud = "moon" },
		"either --servicebus or --vault":        func(o *Options) { o.Vault = "kv" },
		"--servicebus must be a name or a host": func(o *Options) { o.ServiceBus = "Endpoint=sb://a/;SharedAccessKey=b" },
		`--queue is "a/../../b"`:                func(o *Options) { o.Queue = "a/../../b" },
		"for a pattern, leave this flag out":    func(o *Options) { o.Queue = "orders-.*" },
		"either --queue, or --topic":            func(o *Options) { o.Topic = "events" },
		"so it needs --topic":                   func(o *Options) { o.Queue, o.Subscription = "", "audit" },
		"--secret goes with --vault":            func(o *Options) { o.Secret = "bus" },
		"go with --servicebus, not --vault":     func(o *Options) { o.ServiceBus, o.Vault = "", "kv" },
		"--secret must name the vault's secret": func(o *Options) { o.ServiceBus, o.Queue, o.Vault = "", "", "kv" },
	} {
		options := queueOptions()
		spoil(&options)
		if _, err := options.Plan(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
