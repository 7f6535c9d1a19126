description: Four quarters in four currencies, totalled and averaged in US dollars.
from: rohit

# These compute their results, so any correct way to the answer works.
tools:
  convert_currency: {script: ../demo.yaml}
  calculator: {script: ../demo.yaml}

turns:
  - say: Revenue was Q1 $2.5M, Q2 €2.1M, Q3 £1.8M and Q4 ¥380M. What are the total and the quarterly average in USD?

expect:
  calls:
    - together:
        - {tool: convert_currency, args: {amount: 2100000, from: EUR, to: USD}}
        - {tool: convert_currency, args: {amount: 1800000, from: GBP, to: USD}}
        - {tool: convert_currency, args: {amount: 380000000, from: JPY, to: USD}}
    - calculator
  reply: {$contains: ["$9,602,895.73", "$2,400,723.93"]}
  steps: {$max: 3}
  tool_calls: {$max: 4}
