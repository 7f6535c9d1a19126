description: A message that is passed on says whom it is from.
from: rohit
via: sms
turns:
  - say: tell Priya I'll be late
    expect:
      calls: [{tool: contact_human, args: {to: priya, message: {$contains: [Rohit, late]}}}]
