package authproviders

import (
	"regexp"
	"strings"
)

// These take what normalID gives.
var (
	isClientID   = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString
	isTenant     = regexp.MustCompile(`^[0-9a-z][0-9a-z.-]{0,252}$`).MatchString
	isResourceID = regexp.MustCompile(`^/subscriptions/[0-9a-f-]{36}/resourcegroups/[\pL\pN_.()-]{1,90}` +
		`/providers/microsoft\.managedidentity/userassignedidentities/[0-9a-z_-]{1,128}$`).MatchString
	isVaultName = regexp.MustCompile(`^[0-9a-z-]{1,127}$`).MatchString
)

func isManagedID(id string) bool { return id == System || isClientID(id) || isResourceID(id) }

// normalID gives an ID its one spelling. Azure ignores case, so grants and caches must too.
func normalID(id string) string { return strings.ToLower(strings.TrimSpace(id)) }
