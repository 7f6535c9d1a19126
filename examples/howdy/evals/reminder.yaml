description: A reminder with no subject gets a question first, and is passed on when it is due.
from: rohit
via: sms
turns:
  - say: remind me at 9am
    expect:
      asks: {$matches: '(?i)what'}
      never: [schedule_reminder]
  - answer: call the dentist
    expect:
      calls: [{tool: schedule_reminder, args: {message: {$contains: dentist}, at: {$contains: "9:00"}}}]
  - remind: true
    expect:
      reply: {$contains: dentist}
