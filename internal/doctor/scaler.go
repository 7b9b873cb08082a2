package doctor

import (
	"cmp"
	"strings"

	"github.com/azscaler/azscaler/authproviders"
	"github.com/azscaler/azscaler/pkg/cloud"
)

// Scaler is what is known of the scaler that manifests are meant for.
type Scaler struct {
	Config *authproviders.Config
	// These describe its own identity. Each is empty if it is unknown.
	Provider        authproviders.Provider
	ClientID, Cloud string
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
