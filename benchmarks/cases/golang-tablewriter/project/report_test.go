package stock

import (
	"strings"
	"testing"
)

func TestReportHasHeaderRowsAndTotal(t *testing.T) {
	var out strings.Builder
	report := NewReport(&out)
	report.Add("bolts", 40)
	report.Add("nuts", 2)
	report.Print()
	for _, want := range []string{"ITEM", "bolts", "nuts", "42"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, out.String())
		}
	}
}
