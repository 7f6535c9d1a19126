package texts

// What the model is told about its intents.
const (
	AboutContactHuman     Name = "about_contact_human"
	AboutDone             Name = "about_done"
	AboutScheduleReminder Name = "about_schedule_reminder"
	AboutCancel           Name = "about_cancel"
	AboutRemember         Name = "about_remember"
	AboutForget           Name = "about_forget"
	AboutAgent            Name = "about_agent"
)

// The results of calls, which the model reads.
const (
	ResultQueued      Name = "result_queued"
	ResultHeld        Name = "result_held"
	ResultDone        Name = "result_done"
	ResultReplied     Name = "result_replied"
	ResultChose       Name = "result_chose"
	ResultAnswered    Name = "result_answered"
	ResultDeclined    Name = "result_declined"
	ResultTimedOut    Name = "result_timed_out"
	ResultReminder    Name = "result_reminder"
	ResultCancelled   Name = "result_cancelled"
	ResultStopped     Name = "result_stopped"
	ResultDenied      Name = "result_denied"
	ResultExpired     Name = "result_expired"
	ResultEdited      Name = "result_edited"
	ResultUnknown     Name = "result_unknown"
	ResultRemembered  Name = "result_remembered"
	ResultForgotten   Name = "result_forgotten"
	ErrorCutOff       Name = "error_cut_off"
	ErrorEmpty        Name = "error_empty"
	ErrorUnknownTool  Name = "error_unknown_tool"
	ErrorUnreachable  Name = "error_unreachable"
	ErrorQuietHours   Name = "error_quiet_hours"
	ErrorSlowDown     Name = "error_slow_down"
	ErrorNoMoreTimers Name = "error_no_more_timers"
)

// What people read.
const (
	SayQuestion        Name = "say_question"
	SayQuestionInTopic Name = "say_question_in_topic"
	SayStillAsking     Name = "say_still_asking"
	SayOnBehalf        Name = "say_on_behalf"
	SayYes             Name = "say_yes"
	SayNo              Name = "say_no"
	SayChosen          Name = "say_chosen"
	SaySettled         Name = "say_settled"
	SayWithdrawn       Name = "say_withdrawn"
	SayWaiting         Name = "say_waiting"
	SayWaitingFor      Name = "say_waiting_for"
	SayApprovalSubject Name = "say_approval_subject"
	SayQuorum          Name = "say_quorum"
	SayEditedBy        Name = "say_edited_by"
	SayApproved        Name = "say_approved"
	SayDenied          Name = "say_denied"
	SayExpired         Name = "say_expired"
	SayCancelled       Name = "say_cancelled"
	SayReplaced        Name = "say_replaced"
	SayCounted         Name = "say_counted"
	SayNotApprover     Name = "say_not_approver"
	SayOwnRequest      Name = "say_own_request"
	SayBadEdit         Name = "say_bad_edit"
	SayNotOpen         Name = "say_not_open"
	SayBadCode         Name = "say_bad_code"
	SayLockedOut       Name = "say_locked_out"
	SayStopped         Name = "say_stopped"
	SayFresh           Name = "say_fresh"
	SayTooManySteps    Name = "say_too_many_steps"
	SayTooManyErrors   Name = "say_too_many_errors"
	SayTooManyTokens   Name = "say_too_many_tokens"
	SayOverBudget      Name = "say_over_budget"
	SayModelDown       Name = "say_model_down"
)

var notices = map[Name]string{
	AboutContactHuman:     "Send a message to a person. wait: none (default) goes on; answer, or confirmation (yes or no), sleeps until they reply or `timeout` (such as 30m) passes. `choices` offers options. Without `to` it goes to this conversation; `to` names a person or group, whose first answer wins, and `via` their channel (slack, email, sms). Only urgency high breaks quiet hours.",
	AboutDone:             "End your turn, with a last message if there is anything to say.",
	AboutScheduleReminder: "Be woken later with `message`. Give one of `in` (such as 90s, 2h, 3d), `at` (such as 09:00 or 2030-01-31T09:00) or `cron` (five fields, repeats). Times are the person's unless `timezone` is set.",
	AboutCancel:           "Withdraw an open reminder, question or approval request by its id.",
	AboutRemember:         "Keep a lasting fact about this person for later conversations.",
	AboutForget:           "Drop the remembered facts that hold this text.",
	AboutAgent:            "Hand a task to the agent {agent}, which sees only what you write. {description}",

	ResultQueued:      "Queued for delivery.",
	ResultHeld:        "Queued; quiet hours hold it for {who} until {until}.",
	ResultDone:        "Done.",
	ResultReplied:     "They replied; their message follows.",
	ResultChose:       "They chose: {choice}",
	ResultAnswered:    "{who} answered by {channel}: {answer}",
	ResultDeclined:    "No answer: they declined.",
	ResultTimedOut:    "No answer: the time ran out.",
	ResultReminder:    "Reminder {id} is set for {due}.",
	ResultCancelled:   "Cancelled.",
	ResultStopped:     "Cancelled: the run was stopped.",
	ResultDenied:      "Not run: {who} denied it. {comment}",
	ResultExpired:     "Not run: nobody approved it in time.",
	ResultEdited:      "{who} changed the arguments to {arguments} before it ran.",
	ResultUnknown:     "Outcome unknown: {reason}. It may or may not have taken effect; check before you call it again.",
	ResultRemembered:  "Remembered.",
	ResultForgotten:   "Facts forgotten: {count}.",
	ErrorCutOff:       "Your response was cut off, and none of it was acted on. Answer more briefly.",
	ErrorEmpty:        "Your response was empty. Answer, or call done.",
	ErrorUnknownTool:  "There is no tool named {tool} that you may use here.",
	ErrorUnreachable:  "Nobody could be reached: {reason}",
	ErrorQuietHours:   "Not asked: quiet hours would hold the question until {until}, past its timeout. Give a longer one, or urgency high if it can't wait.",
	ErrorSlowDown:     "You have woken yourself many times with no word from a person. Wait an hour or more, or end your turn.",
	ErrorNoMoreTimers: "You have woken yourself many times with no word from a person. End your turn.",

	SayQuestion:        "{message}\n\n(Asked for {asker}. Your next message is passed on; reply SKIP to decline.)",
	SayQuestionInTopic: "{message}\n\n(Asked for {asker}. Your reply is passed on; reply SKIP to decline.)",
	SayStillAsking:     "{message}\n\n(Your next message still answers the earlier question for {asker}; reply SKIP to decline it.)",
	SayOnBehalf:        "{message}\n\n(Sent for {asker}.)",
	SayYes:             "Yes",
	SayNo:              "No",
	SayChosen:          "{who} answered: {answer}",
	SaySettled:         "{who} has answered that question, so you needn't.",
	SayWithdrawn:       "That question is withdrawn, and needs no answer.",
	SayWaiting:         "That needs approval. I have asked, and will go on once it is decided.",
	SayWaitingFor:      "That needs approval. I am waiting for {who}, and will go on once it is decided.",
	SayApprovalSubject: "Approval needed: {tool}",
	SayQuorum:          "Needs {quorum} approvals.",
	SayEditedBy:        "Edited by {who}.",
	SayApproved:        "Approved by {who}.",
	SayDenied:          "Denied by {who}. {comment}",
	SayExpired:         "Expired without a decision.",
	SayCancelled:       "Cancelled.",
	SayReplaced:        "{who} edited the arguments; a new request replaces this one.",
	SayCounted:         "Your approval is counted: {count} of {quorum}.",
	SayNotApprover:     "You aren't one of those who may decide this.",
	SayOwnRequest:      "You can't approve your own request.",
	SayBadEdit:         "That edit wasn't taken: {reason}",
	SayNotOpen:         "That request is no longer open. {outcome}",
	SayBadCode:         "No request has that code. Check it and try again.",
	SayLockedOut:       "Too many wrong codes. Try again in an hour.",
	SayStopped:         "Stopped.",
	SayFresh:           "Starting afresh.",
	SayTooManySteps:    "I had to stop: this took more steps than I am allowed. Write again and I will carry on.",
	SayTooManyErrors:   "I had to stop: I ran into errors several times in a row.",
	SayTooManyTokens:   "I had to stop: this took more tokens than I am allowed for one request.",
	SayOverBudget:      "I had to stop: today's token budget is used up. It renews at midnight UTC.",
	SayModelDown:       "I had to stop: I can't get an answer from my model. Please write again later.",
}
