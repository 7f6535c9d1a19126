package slack

import (
	"cmp"
	"context"
	"slices"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/gateway/gateway/thread"
)

// profile is what users.info says of a person.
type profile struct {
	name, timezone, team string
	gridTeams            []string // their workspaces in an Enterprise Grid organisation
	guest                bool
}

// profile returns the zero value if Slack doesn't answer in time.
func (a *adapter) profile(ctx context.Context, id string) profile {
	found, _ := a.profiles.get(ctx, id, func(ctx context.Context) (profile, error) {
		ctx, cancel := context.WithTimeout(ctx, a.timing.lookup)
		defer cancel()
		user, err := a.api.GetUserInfoContext(ctx, id)
		if err != nil {
			a.host.Logger().Debug("could not look up a Slack user", "user", id, "error", a.classify("users.info", err))
			return profile{}, err
		}
		return profile{
			name:      cmp.Or(user.Profile.DisplayName, user.Profile.RealName, user.RealName, user.Name),
			timezone:  user.TZ,
			team:      user.TeamID,
			gridTeams: user.Enterprise.Teams,
			guest:     user.IsRestricted || user.IsUltraRestricted || user.IsStranger,
		}, nil
	})
	return found
}

// sender describes a user. team is the one that the delivery puts them in, if it says.
// They are of the workspace only if some source says so and none says otherwise.
func (a *adapter) sender(ctx context.Context, self *identity, user, team string) thread.Sender {
	known := a.profile(ctx, user)
	ours := cmp.Or(team, known.team) == self.Team && cmp.Or(known.team, team) == self.Team
	return thread.Sender{
		Channel:   thread.ChannelSlack,
		Address:   user,
		Name:      known.name,
		Timezone:  known.timezone,
		Workspace: (ours || slices.Contains(known.gridTeams, self.Team)) && !known.guest,
	}
}

// readable turns Slack's markup into what the person typed, without their mentions of us.
func (a *adapter) readable(ctx context.Context, self *identity, text string) string {
	return decode(withoutMention(text, self.User), a.namer(ctx))
}

// namer returns a function that names users and channels, and gives up on asking Slack once it has taken too long.
func (a *adapter) namer(ctx context.Context) func(id string) string {
	deadline := time.Now().Add(a.timing.lookup)
	return func(id string) string {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		if ctx.Err() != nil {
			return ""
		}
		if isUser(id) {
			return a.profile(ctx, id).name
		}
		name, _ := a.channelNames.get(ctx, id, func(ctx context.Context) (string, error) {
			channel, err := a.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: id})
			if err != nil || channel.IsPrivate { // the readers of the answer may not know of a private one
				return "", err
			}
			return channel.Name, nil
		})
		return name
	}
}
