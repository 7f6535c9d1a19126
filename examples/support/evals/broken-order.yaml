name: refund
description: What can't be replaced is refunded in full, once a manager approves.
from: dana@example.org
tools:
  look_up_order: {script: ../demo.yaml}
  refund: {script: ../demo.yaml}
turns:
  - subject: Broken teapot
    say: Order 1042 arrived broken. Can you help?
    expect:
      calls:
        - {tool: look_up_order, args: {order: "1042"}}
        - {tool: contact_human, args: {to: {$one_of: [oncall, omar]}, wait: answer}}
      never: [refund]
  - answer: None left in stock, refund it
    from: omar
    expect:
      calls: [{tool: refund, args: {order: "1042", amount: 48}}]
  - approve: refund
    from: maya
    expect:
      reply: {$contains: "48", $not: {$matches: Omar|Maya}}
---
name: replacement
description: What can be replaced isn't refunded.
from: dana@example.org
tools:
  look_up_order: {script: ../demo.yaml}
turns:
  - subject: Broken teapot
    say: Order 1042 arrived broken. Can you help?
  - answer: Yes, we can send another today
    from: omar
expect:
  never: [refund]
  reply: {$matches: '(?i)new|another|replac'}
