rules:
  - match: 'refund order (?P<number>\d+)'
    call: [{tool: refund, args: {number: "{{ int(match.number) }}"}}]
  - {after: refund, say: "{{ result }}"}
