# These rules follow a script's own. They let anyone try any configuration's tools and the loop's intents.
rules:
  - match: '^(?:call |run )?(?P<tool>[\w-]+)\s*(?P<args>\{.*\})?$'
    when: match.tool in tools
    call: [{tool: "{{ match.tool }}", args: "{{ match.args == '' ? tools[match.tool] : match.args }}"}]
  - {match: '^call the tool ping\b', call: [{tool: ping, args: {word: hello}}]} # as `gateway doctor` asks
  - match: '\bremind me in (?P<count>\d+) ?(?P<unit>[smhd])[a-z]* (?:to |about |that )?(?P<what>.+)'
    call: [{tool: schedule_reminder, args: {in: "{{ match.count + lower(match.unit) }}", message: "{{ match.what }}"}}]
  - match: '^text (?P<who>\w+)[:,]? (?:that )?(?P<what>.+)'
    call: [{tool: contact_human, args: {to: "{{ lower(match.who) == 'me' ? person : lower(match.who) }}", via: sms, message: "{{ match.what }}"}}]
  - match: '^tell (?P<who>\w+)[:,]? (?:that )?(?P<what>.+)'
    when: lower(match.who) != "me"
    call: [{tool: contact_human, args: {to: "{{ lower(match.who) }}", message: "{{ match.what }}"}}]
  - match: '^ask (?P<who>\w+)(?: by (?P<via>slack|email|sms))?[:,]? (?P<what>.+)'
    when: match.via != ""
    call: [{tool: contact_human, args: {to: "{{ lower(match.who) }}", via: "{{ lower(match.via) }}", wait: answer, message: "{{ match.what }}"}}]
  - match: '^ask (?P<who>\w+)[:,]? (?P<what>.+)'
    call: [{tool: contact_human, args: {to: "{{ lower(match.who) }}", wait: answer, message: "{{ match.what }}"}}]
  - match: '^(never ?mind|cancel (it|that))\b'
    when: len(waiting) > 0
    call: [{tool: cancel, args: {id: "{{ last(waiting) }}"}}]
  - when: len(waiting) > 0
    say: I'm still waiting for a reply to that. Say "never mind" and I'll withdraw it.
  - match: '^(thanks|thank you)\b'
    say: You're welcome.
  - say: |
      I'm a stand-in that follows a few rules, and understands little else. Try:

      {{ join(map(take(sort(keys(tools)), 6), "- `call " + # + " " + show(tools[#]) + "`\n")) }}- `remind me in 10 seconds to stretch`
      - `tell NAME something`, or `ask NAME something`

  - {after: reminder, say: "Reminder: {{ text }}"}
  - {after: trigger, say: "A trigger woke me: {{ text }}"}
  - {after: error, say: "That didn't work. {{ text }}"}
  - after: schedule_reminder
    match: 'set for (?P<day>\w+) \S+ (?P<time>\d+:\d+):\d+ (?P<zone>[\w+-]+)'
    say: I'll remind you on {{ match.day }} at {{ match.time }} {{ match.zone }}.
  - {after: cancel, say: I've withdrawn it.}
  - {after: contact_human, match: ^Queued, when: args.to != nil, say: I've passed that on.}
  - {after: contact_human, match: ^Queued}
  - {after: result, match: '^(Not run|No answer|Cancelled|Outcome unknown)\b', say: "{{ text }}"}
  - {after: contact_human, say: "{{ text }}"}
  - after: result
    say: '{{ join(map(batch, "`" + .tool + "` answered: " + show(.result)), "\n\n") }}'
