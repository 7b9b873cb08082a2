package cloud_test

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/azscaler/azscaler/pkg/cloud"
)

func TestParseHostRefusesAllButAHost(t *testing.T) {
	for name, text := range map[string]string{
		"nothing":                   "",
		"a scheme alone":            "sb://",
		"plain HTTP":                "http://a.example",
		"a path":                    "https://a.example/b",
		"a query":                   "a.example?.b.example",
		"a fragment":                "a.example#.b.example",
		"a user":                    "a.example@b.example",
		"a backslash":               `a.example\.b.example`,
		"another port":              "a.example:8443",
		"an escape":                 "a%2eexample",
		"an empty label":            "a..example",
		"a label that starts badly": "-a.example",
		"a line break":              "a\n.example",
		"the Kelvin sign":           "\u212a.example",
		"a long label":              strings.Repeat("a", 64),
		"a long name":               strings.Repeat("a.", 127) + "a",
	} {
		if host, ok := cloud.ParseHost(text); ok || host != "" {
			t.Errorf("%s: %q gave %q, %t", name, text, host, ok)
		}
	}
}

func TestEverySpellingGivesTheSameHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringMatching(`[a-z0-9](-?[a-z0-9]){0,9}(\.[a-z]{1,9}){0,3}`).Draw(t, "host")
		text := rapid.StringMatching(`\s?(|sb://|https://|amqps://)`).Draw(t, "before") + want + rapid.StringMatching(`\.?(:443)?/?(\r?\n)?`).Draw(t, "after")
		if rapid.Bool().Draw(t, "capitals") {
			text = strings.ToUpper(text)
		}
		if got, ok := cloud.ParseHost(text); got != want || !ok {
			t.Fatalf("%q gave %q, %t", text, got, ok)
		}
		if got, ok := cloud.ParseSuffix(" ." + want); got != want || !ok {
			t.Fatalf("the suffix .%s gave %q, %t", want, got, ok)
		}
	})
}

func TestAnAcceptedHostIsWhereARequestGoes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "a", "B.c", "B.c", ".", "-", "/", ":443", ":", "@", "#", "?", "%2f", `\`, " ", "sb://", "\u017f", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		host, ok := cloud.ParseHost(strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "pieces"), ""))
		if !ok {
			return
		}
		address, err := url.Parse("https://" + host + "/queue")
		if again, _ := cloud.ParseHost(host); err != nil || address.Hostname() != host || address.Path != "/queue" || again != host {
			t.Fatalf("%q leads to %v, %v, and reads again as %q", host, address, err, again)
		}
	})
}
