package azuresim_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/azscaler/azscaler/internal/azuresim"
)

// bothProtocols runs a test on a virtual machine, where the in-process
// transport answers for the metadata address, and on App Service, over loopback.
func bothProtocols(t *testing.T, test func(t *testing.T, s *scene, virtualMachine bool)) {
	for _, name := range []string{"IDENTITY_ENDPOINT", "IDENTITY_HEADER", "IDENTITY_SERVER_THUMBPRINT", "IMDS_ENDPOINT", "MSI_ENDPOINT"} {
		t.Setenv(name, "")
	}
	t.Run("virtual machine", func(t *testing.T) {
		s := newScene(t)
		s.az.SetTokenLife(time.Minute) // too short for the SDK's process-wide cache
		test(t, s, true)
	})
	t.Run("App Service", func(t *testing.T) {
		s := newScene(t)
		s.az.SetTokenLife(time.Minute)
		for _, pair := range s.listen().ManagedIdentityEnv() {
			name, value, _ := strings.Cut(pair, "=")
			t.Setenv(name, value)
		}
		test(t, s, false)
	})
}

func (s *scene) readAsManaged(id azidentity.ManagedIDKind) error {
	credential := must(azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{ClientOptions: s.options(), ID: id}))
	return readOrders(s.t.Context(), s.adminAs(credential))
}

func TestUserAssignedIdentity(t *testing.T) {
	bothProtocols(t, func(t *testing.T, s *scene, _ bool) {
		s.az.SetSystemIdentity(s.az.AddIdentity(otherID))
		s.az.AssignIdentity(s.worker)
		check(t, s.readAsManaged(azidentity.ClientID(strings.ToUpper(workerID))))
		check(t, s.readAsManaged(azidentity.ResourceID(strings.ToLower(s.worker.ResourceID))))
		if call := s.lastCall(azuresim.Token); call.Service != azuresim.ManagedIdentity || call.Identity != workerID {
			t.Errorf("the sign-in was recorded as %+v", call)
		}

		check(t, s.readAsManaged(azidentity.ClientID(s.worker.ResourceID)), "Identity not found")
		check(t, s.readAsManaged(nil), "Authorization failed") // the system-assigned identity has no role
		s.az.UnassignIdentity(s.worker)
		check(t, s.readAsManaged(azidentity.ClientID(workerID)), "Identity not found")
	})
}

func TestNoIdentityNamed(t *testing.T) {
	bothProtocols(t, func(t *testing.T, s *scene, virtualMachine bool) {
		check(t, s.readAsManaged(nil), "Identity not found")

		s.az.AssignIdentity(s.worker)
		if virtualMachine {
			check(t, s.readAsManaged(nil))
			s.az.AssignIdentity(s.az.AddIdentity(otherID))
			check(t, s.readAsManaged(nil), "Multiple user assigned identities")
		} else {
			check(t, s.readAsManaged(nil), "Identity not found")
		}

		s.az.SetSystemIdentity(s.worker)
		check(t, s.readAsManaged(nil))
	})
}

func TestAppServiceWantsItsHeader(t *testing.T) {
	s := newScene(t)
	s.az.SetSystemIdentity(s.worker)
	endpoint := strings.TrimPrefix(s.listen().ManagedIdentityEnv()[0], "IDENTITY_ENDPOINT=")
	if status, body := s.get(endpoint+"?api-version=2019-08-01&resource=x", ""); status != http.StatusUnauthorized {
		t.Errorf("got %d %s, want 401", status, body)
	}
}
