package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
)

// filterFlags gives a command the flags that choose threads.
func filterFlags(cmd *cobra.Command) *evidence.Filter {
	filter := &evidence.Filter{}
	flags := cmd.Flags()
	flags.StringVar(&filter.Agent, "agent", "", "only threads in which the agent with this `name` answered")
	flags.StringVar(&filter.Channel, "channel", "", "only threads of this `channel`: slack, email, sms, api, trigger or agent")
	flags.StringVar(&filter.Person, "person", "", "only threads in which this `person`, or this address, wrote")
	flags.StringVar(&filter.Tool, "tool", "", "only threads in which the model called this `tool`")
	flags.BoolVar(&filter.Clean, "clean", false, "only threads with no error, limit, stop, denial or failed send")
	flags.Func("since", "only threads last active since this `time`: an age such as 7d, a date, or RFC 3339", setMoment(&filter.Since))
	flags.Func("until", "only threads last active before this `time`", setMoment(&filter.Until))
	return filter
}

func setMoment(moment *time.Time) func(string) error {
	return func(text string) (err error) {
		var age config.Duration
		text = strings.TrimSpace(text)
		if age.UnmarshalText([]byte(text)) == nil {
			*moment = time.Now().Add(-time.Duration(age))
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339} {
			*moment, err = time.ParseInLocation(layout, text, time.Local)
			if err == nil {
				return nil
			}
		}
		return errors.New("give an age such as 7d, a date such as 2026-03-02, or a time such as 2026-03-02T17:30:00Z")
	}
}
