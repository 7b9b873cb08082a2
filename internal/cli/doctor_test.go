package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/azscaler/azscaler/internal/doctor"
)

func TestDoctorExitsWithOneForAnError(t *testing.T) {
	const unquoted, misspelt = "      messageCount: 5\n", "      mesageCount: '5'\n"
	for _, test := range []struct {
		extra, flags string
		code         int
		summary      string
	}{
		{"", "", 0, "0 errors, 0 warnings"},
		{unquoted, "", 0, "0 errors, 1 warning"},
		{unquoted, " --strict", 1, "0 errors, 1 warning"},
		{misspelt, "", 1, "1 error, 0 warnings"},
	} {
		code, stdout, stderr := runLine(t, migratedManifest+test.extra, "doctor -f -"+test.flags)
		if code != test.code || !strings.HasSuffix(stdout, test.summary+".\n") || strings.Contains(stdout, "\x1b") || stderr != "" {
			t.Errorf("%+v: exit %d with %q and %q", test, code, stdout, stderr)
		}
	}
}

func TestDoctorWritesJSON(t *testing.T) {
	_, stdout, _ := runLine(t, migratedManifest+"      useRegex: maybe\n", "doctor -f - -o json")
	var report doctor.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatal(err)
	}
	if report.Triggers == nil || len(report.Findings) != 1 || report.Findings[0].File != "<stdin>" || report.Findings[0].Line != 10 {
		t.Errorf("got %s", stdout)
	}
}

func TestProgressInALogIsALineNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		report := progress(&log)
		for done := range 6 {
			time.Sleep(time.Second)
			report(done+1, 6)
		}
		if want := "Checked 2 of 6 triggers\nChecked 4 of 6 triggers\n"; log.String() != want {
			t.Errorf("got %q, want %q", &log, want)
		}
	})
}
