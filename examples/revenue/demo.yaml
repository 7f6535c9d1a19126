about: Give the analyst four quarters in four currencies. Change the figures, and the tools work out the new answer.

suggestions:
  - {as: rohit, via: slack, text: "Revenue was Q1 $2.5M, Q2 €2.1M, Q3 £1.8M and Q4 ¥380M. What are the total and the quarterly average in USD?"}

tools:
  convert_currency:
    amount: |
      {{ let perUSD = {USD: 1, EUR: 0.92, GBP: 0.79, JPY: 149.5};
         round(args.amount / perUSD[args.from] * perUSD[args.to] * 100) / 100 }}
    currency: "{{ args.to }}"
  calculator: "{{ map(args.expressions, calc(#)) }}"

# Every figure comes from the request: the amounts from the message, and the rest from the tools' results.
rules:
  - match: '\$[\d.]+M.*€(?P<eur>[\d.]+)M.*£(?P<gbp>[\d.]+)M.*¥(?P<jpy>[\d.]+)M'
    call:
      - {tool: convert_currency, args: {amount: "{{ round(float(match.eur) * 1e6) }}", from: EUR, to: USD}}
      - {tool: convert_currency, args: {amount: "{{ round(float(match.gbp) * 1e6) }}", from: GBP, to: USD}}
      - {tool: convert_currency, args: {amount: "{{ round(float(match.jpy) * 1e6) }}", from: JPY, to: USD}}
  - after: convert_currency
    when: all(batch, type(.result) == "map")
    call:
      - tool: calculator
        args:
          expressions: |
            {{ let dollars = round(float(extract(last(messages), '\\$([\\d.]+)M')) * 1e6);
               let total = show(dollars) + " + " + join(map(batch, show(.result.amount)), " + ");
               [total, "(" + total + ") / 4"] }}
  - after: calculator
    when: type(result) == "array"
    say: |
      {{ let amounts = map(result, {
           let digits = fixed(#, 2);
           join(map(split(digits, ""), (#index > 0 && len(digits) - #index > 3 && (len(digits) - #index) % 3 == 0 ? "," : "") + #))
         });
         "The total is $" + amounts[0] + ", and the average is $" + amounts[1] + " a quarter." }}
  - {after: result, say: "I can't read what {{ tool }} returned."}
