package azuresim

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Entra ID's AADSTS codes.
const (
	codeMalformedAssertion = 50027
	codeUnknownInstance    = 50049
	codeIssuerUnreachable  = 50166
	codeUnsupportedGrant   = 70003
	codeNoFederation       = 70021
	codeNeverFederated     = 70025
	codeNoSuchTenant       = 90002
	codeIssuerFailed       = 90061
	codeIssuerRefused      = 501661
	codeUnknownApp         = 700016
	codeExpiredAssertion   = 700024
	codeBadSignature       = 700027
	codeWrongIssuer        = 700211
	codeWrongAudience      = 700212
	codeWrongSubject       = 700213
	codeMalformedTenant    = 900023
	codeInvalidScope       = 1002012
	codeWrongSecret        = 7000215
	codeNoCredential       = 7000216
	codeExpiredSecret      = 7000222
	codeSubjectCase        = 7002138
)

type signInRefusal struct {
	status int
	name   string
	text   string
}

func invalidClient(text string) signInRefusal {
	return signInRefusal{http.StatusUnauthorized, "invalid_client", text}
}

func badRequest(name, text string) signInRefusal {
	return signInRefusal{http.StatusBadRequest, name, text}
}

var signInRefusals = map[int]signInRefusal{
	codeMalformedAssertion: badRequest("invalid_request", "The assertion is not a well-formed JWT."),
	codeUnknownInstance:    badRequest("invalid_instance", "Unknown or invalid instance."),
	codeIssuerUnreachable:  badRequest("invalid_request", "The request to the external OIDC endpoint failed."),
	codeIssuerFailed:       badRequest("invalid_request", "The request to the external OIDC endpoint failed."),
	codeIssuerRefused:      badRequest("invalid_request", "The request to the external OIDC endpoint failed."),
	codeUnsupportedGrant:   badRequest("unsupported_grant_type", "The grant type is not supported."),
	codeNoSuchTenant:       badRequest("invalid_tenant", "The tenant was not found."),
	codeMalformedTenant:    badRequest("invalid_tenant", "The tenant identifier is neither a GUID nor a domain name."),
	codeUnknownApp:         badRequest("unauthorized_client", "The application was not found in the directory."),
	codeInvalidScope:       badRequest("invalid_scope", "The scope must be one resource followed by /.default."),
	codeNoFederation:       invalidClient("No federated identity record matches the assertion."),
	codeNeverFederated:     invalidClient("The client has no configured federated identity credentials."),
	codeWrongIssuer:        invalidClient("No federated identity record matches the assertion's issuer."),
	codeWrongAudience:      invalidClient("No federated identity record matches the assertion's audience."),
	codeWrongSubject:       invalidClient("No federated identity record matches the assertion's subject."),
	codeSubjectCase:        invalidClient("A federated identity record matches the subject only if case is ignored."),
	codeExpiredAssertion:   invalidClient("The client assertion is outside its valid time range."),
	codeBadSignature:       invalidClient("The client assertion failed signature validation."),
	codeWrongSecret:        invalidClient("The client secret is invalid."),
	codeExpiredSecret:      invalidClient("The client secret has expired."),
	codeNoCredential:       invalidClient("The request needs a client_assertion or a client_secret."),
}

type entraError struct {
	Error         string `json:"error"`
	Description   string `json:"error_description"`
	Codes         []int  `json:"error_codes,omitempty"`
	Timestamp     string `json:"timestamp,omitempty"`
	TraceID       string `json:"trace_id,omitempty"`
	CorrelationID string `json:"correlation_id,omitempty"`
	URI           string `json:"error_uri,omitempty"`
}

// refuseSignIn builds an error whose text differs each time, as Entra ID's does.
func refuseSignIn(code int, detail string) *reply {
	refusal, known := signInRefusals[code]
	if !known {
		refusal = badRequest("invalid_request", "The request was refused.")
	}
	body := entraError{
		Error:         refusal.name,
		Codes:         []int{code},
		Timestamp:     time.Now().UTC().Format("2006-01-02 15:04:05Z"),
		TraceID:       uuid.NewString(),
		CorrelationID: uuid.NewString(),
		URI:           fmt.Sprintf("https://login.microsoftonline.com/error?code=%d", code),
	}
	body.Description = fmt.Sprintf("AADSTS%d: %s Trace ID: %s Correlation ID: %s Timestamp: %s",
		code, strings.TrimSpace(refusal.text+" "+detail), body.TraceID, body.CorrelationID, body.Timestamp)
	return jsonReply(refusal.status, body)
}
