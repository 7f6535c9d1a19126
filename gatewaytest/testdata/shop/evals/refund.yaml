from: ada
tools:
  refund: {result: It is refunded.}
turns:
  - say: refund order 42
  - {approve: refund, from: max}
expect:
  calls: [{tool: refund, args: {number: 42}}]
  reply: {$contains: It is refunded.}
