package jobs

import (
	"context"
	"errors"
	"testing"
)

func TestOnlyAPreparedContextLogs(t *testing.T) {
	if ctx := context.Background(); Logs(ctx) || !Logs(Quiet(ctx)) {
		t.Error("only the quiet context should carry a logger")
	}
}

func TestRunReportsFailure(t *testing.T) {
	ctx := Quiet(context.Background())
	if Run(ctx, "sweep", func() error { return errors.New("disk full") }) {
		t.Error("the job failed")
	}
	if !Run(ctx, "sweep", func() error { return nil }) {
		t.Error("the job succeeded")
	}
}
