// Package jobs runs named jobs and logs their failures.
package jobs

import (
	"context"

	"github.com/go-logr/logr"
)

// Quiet gives a context in which nothing is logged.
func Quiet(ctx context.Context) context.Context {
	return logr.NewContext(ctx, logr.DiscardLogger{})
}

// Logs reports whether ctx carries a logger.
func Logs(ctx context.Context) bool {
	return logr.FromContext(ctx) != nil
}

// Run calls job, and logs its error under name.
func Run(ctx context.Context, name string, job func() error) bool {
	log := logr.FromContextOrDiscard(ctx).WithName(name)
	log = logr.WithCallDepth(log, 1)
	err := job()
	if err != nil {
		log.Error(err, "job failed")
	}
	return err == nil
}
