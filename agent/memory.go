package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/reducer"
	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/internal/reducer/texts"
)

const maxFacts = 50

func (s *Service) recall(ctx context.Context, who string) ([]string, error) {
	stored, err := s.store.Get(ctx, people.MemoryKey(who))
	return facts(stored), err
}

// facts reads one fact from each line.
func facts(stored []byte) []string {
	return strings.FieldsFunc(string(stored), func(r rune) bool { return r == '\n' })
}

// changeMemory carries out remember or forget. The reducer offers them only where there is one requester.
func (s *Service) changeMemory(ctx context.Context, words texts.Set, run reducer.RunTool) (result string, err error) {
	var arguments intent.Fact
	if err := json.Unmarshal(run.Arguments, &arguments); err != nil {
		return "", err
	}
	fact, who := strings.Join(strings.Fields(arguments.Fact), " "), run.Requesters[0]
	if fact == "" {
		return "", fmt.Errorf("%s needs a fact", run.Tool)
	}
	var ttl time.Duration
	if who.Person == "" {
		ttl = time.Duration(s.cfg.Store.Retention)
	}
	var full bool
	_, err = s.store.Update(ctx, people.MemoryKey(who.Key()), ttl, func(stored []byte) []byte {
		known := facts(stored)
		before := len(known)
		result, full = words.Get(texts.ResultRemembered), false
		switch {
		case run.Tool == intent.Forget:
			known = slices.DeleteFunc(known, func(old string) bool { return strings.Contains(strings.ToLower(old), strings.ToLower(fact)) })
			result = words.Get(texts.ResultForgotten, "count", strconv.Itoa(before-len(known)))
		case slices.Contains(known, fact):
		case before >= maxFacts:
			full = true
		default:
			known = append(known, fact)
		}
		if len(known) == 0 {
			return nil
		}
		return []byte(strings.Join(known, "\n"))
	})
	if err == nil && full {
		err = fmt.Errorf("%d facts are remembered already; forget one first", maxFacts)
	}
	return result, err
}
