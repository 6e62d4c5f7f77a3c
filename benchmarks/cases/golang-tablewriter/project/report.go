// Package stock prints what is on the shelves.
package stock

import (
	"io"

	"github.com/olekukonko/tablewriter"
)

// Report collects rows until it is printed.
type Report struct {
	table *tablewriter.Table
	total int
}

// NewReport starts a table that is printed to out.
func NewReport(out io.Writer) *Report {
	table := tablewriter.NewWriter(out)
	table.SetHeader([]string{"Item", "Count"})
	return &Report{table: table}
}
