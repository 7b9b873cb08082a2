package demo

import (
	"net/http"
	"slices"
	"strings"

	"github.com/azscaler/azscaler/internal/azuresim"
)

// caller is someone whom Azure let in.
type caller struct {
	who   string
	how   []string
	reads []string
}

// signIns tells who read what. It goes by Azure's records, not by what the scaler says.
func (s *scene) signIns() []*caller {
	var callers []*caller
	for _, call := range s.azure.Calls(azuresim.Match{}) {
		if call.Status != http.StatusOK || call.Identity+call.Rule == "" {
			continue
		}
		who := "a connection string" // even the name of its key stays unprinted
		if call.Identity != "" {
			who = call.Identity + " (" + string(s.providers[call.Identity]) + ")"
		}
		i := slices.IndexFunc(callers, func(c *caller) bool { return c.who == who })
		if i < 0 {
			i, callers = len(callers), append(callers, &caller{who: who})
		}
		switch c := callers[i]; {
		case call.Kind != azuresim.Token:
			c.reads = appendNew(c.reads, call.Host+strings.TrimSuffix(call.Path, "/"))
		case call.Subject != "":
			c.how = appendNew(c.how, "signed in with a token for "+call.Subject)
		}
	}
	return callers
}
