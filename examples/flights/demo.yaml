about: Ask for flights in a sentence, and see the tool call that it becomes.

suggestions:
  - {as: rohit, via: slack, text: Find business-class flights from Delhi to Mumbai between 10k and 20k}
  - {as: rohit, via: dm, text: I need a flight to Goa}
  - {as: rohit, via: dm, text: Pune}

tools:
  search_flights: |
    {{ filter([
         {flight: "FK 101", departs: "07:00", cabin: "economy", price: 5400},
         {flight: "FK 205", departs: "09:15", cabin: "business", price: 14200},
         {flight: "FK 317", departs: "18:40", cabin: "business", price: 23900}
       ], .cabin == (args.cabin ?? .cabin) && .price >= (args.min_price ?? 0) && .price <= (args.max_price ?? .price)) }}

rules:
  - match: '(?P<cabin>economy|business|first)[- ]class .*from (?P<from>\w+) to (?P<to>\w+) between (?P<min>\d+)k and (?P<max>\d+)k'
    call:
      - tool: search_flights
        args:
          origin: "{{ match.from }}"
          destination: "{{ match.to }}"
          cabin: "{{ lower(match.cabin) }}"
          min_price: "{{ int(match.min) * 1000 }}"
          max_price: "{{ int(match.max) * 1000 }}"
  - match: 'from (?P<from>\w+) to (?P<to>\w+)'
    call: [{tool: search_flights, args: {origin: "{{ match.from }}", destination: "{{ match.to }}"}}]
  - match: 'flights? to \w+'
    call: [{tool: contact_human, args: {message: "Where are you flying from?", wait: answer}}]
  - match: '(?P<from>\w+)\W*$'
    when: question == "Where are you flying from?"
    call: [{tool: search_flights, args: {origin: "{{ match.from }}", destination: "{{ extract(messages[-2], 'flights? to (\\\\w+)') }}"}}]
  - after: search_flights
    when: type(result) == "array"
    say: |
      {{ len(result) == 0 ? "I found no such flights." : join(map(result, "- " + .flight + " at " + .departs + ", ₹" + show(.price)), "\n") }}
