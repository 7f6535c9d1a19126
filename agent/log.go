package agent

import (
	"context"
	"log/slog"

	"github.com/gateway/gateway/thread"
)

// logEvents writes a line for each event that an operator would look for. No line holds what anyone wrote.
func logEvents(ctx context.Context, log *slog.Logger, id thread.ID, events []thread.Event) {
	for _, e := range events {
		level, details := slog.LevelDebug, []slog.Attr(nil)
		switch data := e.Data.(type) {
		case *thread.MessageSent, *thread.Resumed, *thread.Stopped:
			level = slog.LevelInfo
		case *thread.ToolStarted:
			level, details = slog.LevelInfo, []slog.Attr{slog.String("tool", data.Tool)}
		case *thread.ApprovalRequested:
			level, details = slog.LevelInfo, []slog.Attr{slog.String("tool", data.Tool)}
		case *thread.ApprovalDecided:
			level, details = slog.LevelInfo, []slog.Attr{
				slog.String("by", data.By.Key()), slog.Bool("approved", data.Approved), slog.Bool("counted", data.Refused == ""),
			}
		case *thread.ToolResult:
			if data.Unknown {
				level, details = slog.LevelWarn, []slog.Attr{slog.String("tool", data.Tool), slog.String("outcome", "unknown")}
			}
		case *thread.MessageDeferred:
			level, details = slog.LevelWarn, []slog.Attr{slog.String("reason", data.Reason)}
		case *thread.ModelDeferred:
			level, details = slog.LevelWarn, []slog.Attr{slog.String("reason", data.Reason)}
		case *thread.Interrupted:
			level = slog.LevelWarn
		case *thread.RunEnded:
			level, details = slog.LevelWarn, []slog.Attr{slog.String("limit", data.Limit), slog.String("detail", data.Detail)}
		case *thread.MessageFailed:
			if data.Message != 0 { // else it is news of a failure in another thread, which has logged it
				level, details = slog.LevelError, []slog.Attr{slog.String("reason", data.Reason)}
			}
		case *thread.Paused:
			if level = slog.LevelInfo; data.By == "gateway" {
				level, details = slog.LevelError, []slog.Attr{slog.String("reason", data.Reason)}
			}
		}
		if log.Enabled(ctx, level) {
			log.LogAttrs(ctx, level, e.Data.Type(), append(details, slog.String("thread", string(id)), slog.Int64("seq", e.Seq))...)
		}
	}
}
