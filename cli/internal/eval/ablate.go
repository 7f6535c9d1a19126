package eval

import (
	"slices"

	"github.com/gateway/gateway/agent"
)

// Arm names what is taken out of each request.
type Arm string

// The arms of an ablation.
const (
	Full        Arm = "full"
	NoTools     Arm = "no tool definitions"
	NoResults   Arm = "no tool results"
	NoReasoning Arm = "no reasoning"
	NoHistory   Arm = "no history"
)

// arms has the control first.
var arms = []Arm{Full, NoTools, NoResults, NoReasoning, NoHistory}

// hidden takes the place of each result in [NoResults].
const hidden = "[tool result hidden]"

// ablate takes an arm's part out of what a request is rendered from. The thread, and so the loop's limits, stay as they are.
func ablate(arm Arm, source agent.Source) agent.Source {
	source.Items = slices.Clone(source.Items)
	for i := range source.Items {
		item := &source.Items[i]
		if arm == NoResults && isResult(*item) {
			item.Text = hidden
		}
		if arm == NoReasoning {
			item.Step.Reasoning = ""
			item.Step.Opaque = nil
		}
	}
	if arm == NoTools {
		source.Tools = nil
	}
	if arm == NoHistory {
		start, end := currentMessage(source.Items)
		source.Items = source.Items[start:end]
	}
	return source
}

// isResult tells the end of a call from an error that belongs to none.
func isResult(item agent.Item) bool {
	return item.Kind == agent.KindIntentResult || item.Kind == agent.KindError && item.Field("id") != ""
}

// currentMessage finds the latest thing that a person or a timer said, with its quotes and attachments.
// If there is none, a summary has taken its place, and the first item stands for it.
func currentMessage(items []agent.Item) (start, end int) {
	for i, item := range items {
		if slices.Contains([]agent.Kind{agent.KindHumanMessage, agent.KindTrigger, agent.KindReminderDue}, item.Kind) {
			start = i
		}
	}
	end = min(start+1, len(items))
	for start > 0 && items[start-1].Kind == agent.KindEarlierMessage {
		start--
	}
	for end < len(items) && items[end].Kind == agent.KindAttachment {
		end++
	}
	return start, end
}
