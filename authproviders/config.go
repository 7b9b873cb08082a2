package authproviders

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/azscaler/azscaler/pkg/cloud"
)

const maxConfigBytes = 1 << 20

// Config says who may use which identity. Get one from [ParseConfig] or [DefaultConfig].
type Config struct {
	OwnIdentity        OwnIdentity        `json:"ownIdentity"`
	Grants             []Grant            `json:"grants"`
	WorkloadIdentities WorkloadIdentities `json:"workloadIdentities"`
	Clouds             []PrivateCloud     `json:"clouds"`
}

// OwnIdentity bounds the use of the scaler's own identity.
type OwnIdentity struct {
	Namespaces []string `json:"namespaces"`
	Hosts      []string `json:"hosts"` // empty means any host of the scaler's cloud
}

// Grant lets namespaces use an identity towards some hosts.
type Grant struct {
	Identity          string                `json:"identity"` // a client ID, a resource ID or [System]
	Namespaces        []string              `json:"namespaces,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	Hosts             []string              `json:"hosts"`

	selector labels.Selector
}

// WorkloadIdentities governs identityOwner: workload.
type WorkloadIdentities struct {
	Enabled  bool   `json:"enabled"`
	Audience string `json:"audience"`
}

// PrivateCloud is a cloud beside Microsoft's.
type PrivateCloud struct {
	Name      string `json:"name"`
	Authority string `json:"authority"`
	Suffixes  struct {
		ServiceBus string `json:"serviceBus"`
		KeyVault   string `json:"keyVault"`
	} `json:"suffixes"`
}

// DefaultConfig lets every namespace use the scaler's own identity, and no other.
func DefaultConfig() *Config {
	return &Config{
		OwnIdentity:        OwnIdentity{Namespaces: []string{"*"}},
		WorkloadIdentities: WorkloadIdentities{Audience: "api://AzureADTokenExchange"},
	}
}

// ParseConfig reads a config file, and reports all that is wrong with it.
func ParseConfig(data []byte) (*Config, error) {
	if len(data) > maxConfigBytes {
		return nil, errors.New("the file is larger than 1 MiB; use patterns or a namespaceSelector instead of long lists")
	}
	if err := checkOneDocument(data); err != nil {
		return nil, err
	}
	config := DefaultConfig()
	if err := yaml.UnmarshalStrict(data, config); err != nil {
		text := err.Error()
		if _, cause, found := strings.Cut(text, "json: "); found {
			text = cause + "; the keys are ownIdentity{namespaces, hosts}, grants[{identity, namespaces, namespaceSelector, hosts}], " +
				"workloadIdentities{enabled, audience} and clouds[{name, authority, suffixes{serviceBus, keyVault}}]"
		}
		return nil, errors.New(text)
	}
	if err := config.normalise(); err != nil {
		return nil, err
	}
	return config, nil
}

// checkOneDocument catches a second document, which the decoder would drop in silence.
func checkOneDocument(data []byte) error {
	decoder := yamlv3.NewDecoder(bytes.NewReader(data))
	for first := true; ; first = false {
		var document yamlv3.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !first && document.Content[0].Tag != "!!null":
			return fmt.Errorf("line %d starts a second YAML document; merge it into the first", document.Line)
		}
	}
}

// normalise brings values to one spelling, so that requests can compare them as they are.
func (c *Config) normalise() error {
	problems := []error{
		namespacePatterns("ownIdentity.namespaces", c.OwnIdentity.Namespaces),
		hostPatterns("ownIdentity.hosts", c.OwnIdentity.Hosts),
	}
	for i := range c.Grants {
		problems = append(problems, c.Grants[i].normalise(fmt.Sprintf("grants[%d]", i)))
	}
	for i := range c.Clouds {
		problems = append(problems, c.Clouds[i].normalise(fmt.Sprintf("clouds[%d]", i), c.KnownClouds()[:len(cloud.BuiltIn())+i]))
	}
	if c.WorkloadIdentities.Audience = strings.TrimSpace(c.WorkloadIdentities.Audience); c.WorkloadIdentities.Audience == "" {
		c.WorkloadIdentities.Audience = DefaultConfig().WorkloadIdentities.Audience
	}
	return errors.Join(problems...)
}

func (g *Grant) normalise(at string) error {
	problems := []error{namespacePatterns(at+".namespaces", g.Namespaces), hostPatterns(at+".hosts", g.Hosts)}
	if g.Identity = normalID(g.Identity); !isManagedID(g.Identity) {
		problems = append(problems, fmt.Errorf("%s.identity is %q, but must be a client ID, a resource ID or %s", at, g.Identity, System))
	}
	if len(g.Namespaces) == 0 && g.NamespaceSelector == nil {
		problems = append(problems, fmt.Errorf("%s admits nobody; set namespaces or namespaceSelector", at))
	}
	if len(g.Hosts) == 0 {
		problems = append(problems, fmt.Errorf("%s.hosts is missing; list where the identity's tokens may go, such as shop.servicebus.windows.net", at))
	}
	if g.NamespaceSelector != nil {
		var err error
		if g.selector, err = metav1.LabelSelectorAsSelector(g.NamespaceSelector); err != nil {
			problems = append(problems, fmt.Errorf("%s.namespaceSelector: %w", at, err))
		}
	}
	return errors.Join(problems...)
}

var namespacePattern = regexp.MustCompile(`^[a-z0-9*-]{1,63}$`)

func namespacePatterns(at string, patterns []string) error {
	var problems []error
	for i, given := range patterns {
		if patterns[i] = strings.ToLower(strings.TrimSpace(given)); !namespacePattern.MatchString(patterns[i]) {
			problems = append(problems, fmt.Errorf("%s holds %q, but takes a namespace's name, in which * stands for any text", at, given))
		}
	}
	return errors.Join(problems...)
}

func hostPatterns(at string, patterns []string) error {
	const star = "0star0" // a stand-in that ParseHost accepts
	var problems []error
	for i, given := range patterns {
		host, ok := cloud.ParseHost(strings.ReplaceAll(given, "*", star))
		patterns[i] = strings.ReplaceAll(host, star, "*")
		if !ok || !strings.ContainsAny(patterns[i], ".*") {
			problems = append(problems, fmt.Errorf("%s holds %q, but takes a whole host name such as shop.servicebus.windows.net, in which * stands for any text", at, given))
		}
	}
	return errors.Join(problems...)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // normalise leaves no malformed pattern
		return matched
	})
}
