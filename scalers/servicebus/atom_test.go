package servicebus

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"pgregory.net/rapid"
)

func entryXML(name, description string) string {
	return `<entry><title type="text">` + name + `</title><author><name>shop</name></author><content><QueueDescription>` +
		description + `</QueueDescription></content></entry>`
}

func countsXML(prefix string, active, deadLetter any) string {
	return fmt.Sprintf(`<CountDetails><%[1]sActiveMessageCount>%[2]v</%[1]sActiveMessageCount><%[1]sDeadLetterMessageCount>%[3]v</%[1]sDeadLetterMessageCount>`+
		`<%[1]sTransferDeadLetterMessageCount>9</%[1]sTransferDeadLetterMessageCount></CountDetails>`, prefix, active, deadLetter)
}

func TestDecodeEntry(t *testing.T) {
	uncounted := entityState{active: noCount, deadLetter: 2, scheduled: noCount}
	for _, row := range []struct {
		name, description string
		want              entityState
	}{
		{"counts", "<MessageCount>3</MessageCount>" + countsXML("d2p1:", 1, 2), entityState{1, 2, noCount, false, false}},
		{"indented", countsXML("", "\n 1\n", 2), entityState{1, 2, noCount, false, false}},
		{"comment and CDATA", countsXML("", "1<!-- <a> --><![CDATA[0]]>", 2), entityState{10, 2, noCount, false, false}},
		{"tags in an attribute", `<a b="/><Status>Disabled</Status>"/>` + countsXML("", 1, 2), entityState{1, 2, noCount, false, false}},
		{"status and sessions", "<RequiresSession>true</RequiresSession><Status>Disabled</Status>" + countsXML("", 1, 2), entityState{1, 2, noCount, true, true}},
		{"no counts", "<MessageCount>3</MessageCount>", entityState{noCount, noCount, noCount, false, false}},
		{"counts out of place", "<Other><ActiveMessageCount>1</ActiveMessageCount></Other>", entityState{noCount, noCount, noCount, false, false}},
		{"empty count", countsXML("", "", 2), uncounted},
		{"negative count", countsXML("", -5, 2), uncounted},
		{"absurd count", countsXML("", int64(1)<<60, 2), uncounted},
	} {
		t.Run(row.name, func(t *testing.T) {
			doc, err := decodeAtom([]byte("\uFEFF<?xml version=\"1.0\"?>\n" + entryXML("Orders", row.description)))
			if want := []entry{{"orders", "QueueDescription", row.want}}; err != nil || !slices.Equal(doc.entries, want) {
				t.Errorf("got %+v, %v; want %+v", doc, err, want)
			}
		})
	}
}

func TestNotAtom(t *testing.T) {
	for name, body := range map[string]string{
		"empty": "", "JSON": `{"error":1}`, "HTML": "<html></html>", "crossed tags": "<feed><a></feed></a>", "stray end": "</feed>",
		"deep":             "<feed>" + strings.Repeat("<a>", 40) + strings.Repeat("</a>", 40) + "</feed>",
		"too many entries": "<feed>" + strings.Repeat("<entry/>", 1001) + "</feed>",
		"other encoding":   `<?xml version="1.0" encoding="iso-8859-1"?><html></html>`,
	} {
		if _, err := decodeAtom([]byte(body)); !errors.Is(err, errNotAtom) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestAnyFeedIsReadWholeOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want []entry
		feed := `<feed xmlns="http://www.w3.org/2005/Atom"><title>Queues</title>`
		for _, name := range rapid.SliceOfN(rapid.StringMatching(`[a-z0-9./_-]{1,9}`), 0, 4).Draw(t, "names") {
			state := entityState{active: rapid.Int64Range(0, 1<<40).Draw(t, "active"), deadLetter: rapid.Int64Range(0, 9).Draw(t, "dead"), scheduled: noCount}
			feed += entryXML(name, countsXML(rapid.SampledFrom([]string{"", "d2p1:", "d3p1:"}).Draw(t, "prefix"), state.active, state.deadLetter))
			want = append(want, entry{name, "QueueDescription", state})
		}
		feed += "</feed>"
		if doc, err := decodeAtom([]byte(feed)); err != nil || doc.title != "Queues" || !slices.Equal(doc.entries, want) {
			t.Fatalf("got %+v, %v; want %+v", doc, err, want)
		}
		cut := rapid.IntRange(0, len(feed)-1).Draw(t, "cut")
		if doc, err := decodeAtom([]byte(feed[:cut])); !errors.Is(err, errNotAtom) {
			t.Fatalf("a feed cut short gave %+v, %v", doc, err)
		}
		damaged := feed[:cut] + rapid.StringMatching(`[<>/&"a]|</?entry/?>`).Draw(t, "damage") + feed[cut:]
		if _, err := decodeAtom([]byte(damaged)); err != nil && !errors.Is(err, errNotAtom) {
			t.Fatalf("a damaged feed gave %v", err)
		}
	})
}

func BenchmarkDecodePage(b *testing.B) {
	s := newScene(b)
	s.addQueues(pageSize, 1)
	request := must(http.NewRequest(http.MethodGet, "https://"+s.bus.Host+"/$Resources/queues?api-version=2024-05", nil))
	request.Header.Set("Authorization", must(s.worker.GetToken(b.Context(), policy.TokenRequestOptions{Scopes: []string{tokenScope}})).Token)
	response, err := s.az.Client().Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	page := must(io.ReadAll(response.Body))
	b.SetBytes(int64(len(page)))
	b.ReportAllocs()
	for b.Loop() {
		if doc, err := decodeAtom(page); len(doc.entries) != pageSize {
			b.Fatal(err)
		}
	}
}

func BenchmarkCachedRead(b *testing.B) {
	s := newScene(b)
	s.addQueues(1000, 1)
	for name, metadata := range map[string]string{"queue": "queueName=q00001", "pattern of 1000": "queueName=q.* useRegex=true"} {
		b.Run(name, func(b *testing.B) {
			request := s.request(metadata)
			request.MaxAge = time.Hour
			must(s.reader.Read(b.Context(), request))
			b.ReportAllocs()
			for b.Loop() {
				must(s.reader.Read(b.Context(), request))
			}
		})
	}
}
