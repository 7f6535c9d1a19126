description: A failed look-up disturbs nobody, and the customer is told.
from: dana@example.org
tools:
  look_up_order: {error: there is no order 9999}
turns:
  - subject: My order
    say: Order 9999 arrived broken.
    expect:
      calls: [{tool: look_up_order, args: {order: "9999"}}]
      never: [refund, {tool: contact_human, args: {to: {$one_of: [oncall, omar]}}}]
      reply: {$contains: "9999"}
