package doctor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/internal/manifest"
	"github.com/azscaler/azscaler/pkg/cloud"
)

// Scaler is what is known of the scaler that manifests are meant for.
type Scaler struct {
	Config *authproviders.Config
	// These describe its own identity. Each is empty if it is unknown.
	Provider        authproviders.Provider
	ClientID, Cloud string
}

// ScalerFromValues reads a file of the chart's values, which hold the config and the scaler's identity.
func ScalerFromValues(file *manifest.File) (*Scaler, error) {
	if err := file.Err(); err != nil {
		return nil, err
	}
	if len(file.Documents) != 1 || file.Documents[0].Kind != manifest.Mapping {
		return nil, errors.New(file.Name + ": the chart's values are one YAML mapping")
	}
	values, settings := file.Documents[0], map[string]*manifest.Node{}
	for _, key := range []string{"ownIdentity", "grants", "workloadIdentities", "clouds"} {
		if node := values.Get(key); node != nil {
			settings[key] = node
		}
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	config, err := authproviders.ParseConfig(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	scaler := &Scaler{Config: config, Cloud: values.Get("azure", "environment").String()}
	// A service principal answers to provider: azure too. With none of these, the identity may come from --set.
	managed := cmp.Or(values.Get("managedIdentity", "clientId").String(), values.Get("servicePrincipal", "clientId").String())
	if workload := values.Get("podIdentity", "azureWorkload"); strings.EqualFold(workload.Get("enabled").String(), "true") {
		scaler.Provider, scaler.ClientID = authproviders.Federated, workload.Get("clientId").String()
	} else if managed != "" {
		scaler.Provider, scaler.ClientID = authproviders.Managed, managed
	}
	return scaler, nil
}

// clouds puts the scaler's own first. It returns nil for an unknown scaler, or one whose cloud only its pod knows.
func (s *Scaler) clouds() cloud.Set {
	if s == nil {
		return nil
	}
	known := s.Config.KnownClouds()
	if own, ok := known.Named(cmp.Or(s.Cloud, known[0].Name)); ok {
		return append(cloud.Set{own}, known...)
	}
	return nil
}

// identity returns the ID that a claim stands for, and whether that is the scaler's own.
func (s *Scaler) identity(claim authproviders.Claim) (id string, own bool) {
	ownID := strings.ToLower(strings.TrimSpace(s.ClientID))
	if s.Provider != "" && s.Provider != claim.Provider {
		return cmp.Or(claim.ID, authproviders.System), false
	}
	return cmp.Or(claim.ID, ownID), claim.ID == "" || claim.ID == ownID
}
