package servicebus

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"github.com/azscaler/azscaler/pkg/fault"
)

// refusal is a 401 or 403. One can stand for a whole page of entities, so it is
// put into words only when a request meets it.
type refusal struct {
	op     operation
	status int
	detail string // to show
	cause  string // the same in lower case, without the user's own names
}

func (r refusal) Error() string { return fmt.Sprintf("HTTP %d", r.status) }

// echoed matches a signature or token that a server has repeated in its reply.
var echoed = regexp.MustCompile(`(?i)SharedAccess\S*[ =].*|sig=\S*|eyJ[\w-]+\.\S*`)

// address matches the entity's URL, whose words must not pass for Azure's: a queue may be called expired-orders.
var address = regexp.MustCompile(`\w+://\S*`)

// showable is Azure's own account of a failure, fit for a message.
func showable(detail string) string { return fault.Detail(echoed.ReplaceAllString(detail, "…")) }

func refused(op operation, status int, detail string) error {
	cause := strings.ToLower(showable(address.ReplaceAllString(detail, "")))
	return fault.Access.Errorf("%w", refusal{op, status, showable(detail), cause})
}

// explain puts a failure into the words of the request that met it.
func explain(request Request, err error) error {
	query, host := request.Query, request.Credential.Host
	if signIn, ok := errors.AsType[signInFailure](err); ok {
		return signIn.error
	}
	if errors.Is(err, errMissing) {
		what := query.String()
		if query.Regex {
			what = fmt.Sprintf("topic %q", query.Topic)
		}
		return fault.Missing.Errorf("%s does not exist in %s; create it, correct the name, or set onMissing: zero if the workload creates it", what, host)
	}
	text := err.Error()
	if r, ok := errors.AsType[refusal](err); ok {
		text = r.explain(request)
	}
	verb := "could not read"
	if _, held := errors.AsType[heldBack](err); held && !fault.Transient(err) { // an outage is the same for every entity
		verb = "after repeated failures, azscaler holds back its call for"
	}
	return fault.ReasonOf(err).Errorf("%s %s in %s: %s", verb, query, host, text)
}

func (r refusal) explain(request Request) string {
	credential := request.Credential
	says := func(phrases ...string) bool {
		for _, phrase := range phrases {
			if strings.Contains(r.cause, phrase) {
				return true
			}
		}
		return false
	}
	azure := fmt.Sprintf("(HTTP %d: %s)", r.status, r.detail)
	switch {
	case r.detail == "" && r.op != listSessions:
		return fmt.Sprintf("the request was refused with HTTP %d, but not in Service Bus's words; is a proxy or firewall answering instead?", r.status)
	case says("ip has been prevented", "ip filter", "ipfilter", "virtual network", "public network access"):
		return "the namespace's firewall refuses azscaler's address " + azure + "; allow the cluster's outbound address, or use a private endpoint"
	case credential.Identity == nil && says("localauth", "local auth"):
		return "the namespace has switched keys off " + azure + "; use podIdentity instead of a connection string"
	case credential.Identity == nil && says("expired"):
		return "the connection string's signature has expired " + azure + "; store a new one, or use a key or an identity"
	case credential.Identity == nil && says("claims required", "claim(s)", "40100"):
		return "the connection string's key lacks the right " + azure + "; reading counts needs Manage" + scopeForListing(request.Query) +
			", or else use an identity with the role \"Azure Service Bus Data Receiver\""
	case credential.Identity == nil:
		return "Azure does not accept the connection string's key " + azure + "; store the current key" + scopeForListing(request.Query)
	case says("issuer", "tenant"):
		return fmt.Sprintf("the namespace is in another tenant than %s %s; set podIdentity.identityTenantId", credential, azure)
	case says("invalid", "expired"):
		return fmt.Sprintf("Azure does not accept the token of %s %s; check that the namespace is in the identity's tenant and cloud", credential, azure)
	default:
		return fmt.Sprintf("%s lacks the role \"Azure Service Bus Data Receiver\" %s. A new role takes up to 10 minutes to apply. Add it: %s",
			credential, azure, assignRole(request))
	}
}

func scopeForListing(query Query) string {
	if query.Regex {
		return " (a pattern needs a key of the whole namespace or topic)"
	}
	return ""
}

// assignRole needs no shell quoting: every name in it has passed Azure's rules.
func assignRole(request Request) string {
	query, assignee := request.Query, request.Credential.Identity.String()
	if uuid.Validate(assignee) != nil {
		assignee = "PRINCIPAL_ID"
	}
	namespace, _, _ := strings.Cut(request.Credential.Host, ".")
	scope := "/subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/Microsoft.ServiceBus/namespaces/" + namespace
	resourceName := strings.NewReplacer("/", "~").Replace
	kind := "/queues/"
	if query.Topic != "" {
		scope, kind = scope+"/topics/"+resourceName(query.Topic), "/subscriptions/"
	}
	if !query.Regex {
		scope += kind + resourceName(query.Name)
	}
	return "az role assignment create --assignee " + assignee + " --role 'Azure Service Bus Data Receiver' --scope " + scope
}
