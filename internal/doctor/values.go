package doctor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/internal/manifest"
)

// ScalerFromValues reads files of the chart's values, which hold the config and
// the scaler's identity. As with Helm, a later file overrides an earlier one.
func ScalerFromValues(files ...*manifest.File) (*Scaler, error) {
	var (
		values layers
		names  []string
	)
	for _, file := range files {
		if err := file.Err(); err != nil {
			return nil, err
		}
		if len(file.Objects) > 0 || len(file.Documents) > 1 || len(file.Documents) == 1 && file.Documents[0].Kind != manifest.Mapping {
			return nil, errors.New(file.Name + " is not a file of the chart's values, which are one YAML mapping with no kind")
		}
		values, names = append(values, file.Documents...), append(names, file.Name)
	}
	config, err := values.config()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(names, ", "), err)
	}
	scaler := &Scaler{Config: config, Cloud: values.get("azure", "environment").String()}
	// A service principal answers to provider: azure too. With none of these, the identity may come from --set.
	managed := cmp.Or(values.get("managedIdentity", "clientId").String(), values.get("servicePrincipal", "clientId").String())
	if strings.EqualFold(values.get("podIdentity", "azureWorkload", "enabled").String(), "true") {
		scaler.Provider, scaler.ClientID = authproviders.Federated, values.get("podIdentity", "azureWorkload", "clientId").String()
	} else if managed != "" {
		scaler.Provider, scaler.ClientID = authproviders.Managed, managed
	}
	return scaler, nil
}

// layers holds the values of each file, in order.
type layers []*manifest.Node

// get gives the last value at path, or nil.
func (l layers) get(path ...string) *manifest.Node {
	for _, layer := range slices.Backward(l) {
		if node := layer.Get(path...); node != nil {
			return node
		}
	}
	return nil
}

// config is what the chart would render. Mappings merge, and a list replaces a list.
func (l layers) config() (*authproviders.Config, error) {
	settings := map[string]any{}
	for _, key := range []string{"ownIdentity", "grants", "workloadIdentities", "clouds"} {
		merged := map[string]*manifest.Node{}
		for _, layer := range l {
			for _, field := range layer.Get(key).Fields() {
				merged[field.Key.String()] = field.Value
			}
		}
		if last := l.get(key); last != nil && last.Kind == manifest.Mapping {
			settings[key] = merged
		} else if last != nil {
			settings[key] = last
		}
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	return authproviders.ParseConfig(data)
}
