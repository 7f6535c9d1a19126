description: A sentence becomes one call, with all five arguments.
from: rohit

tools:
  search_flights:
    result: [{flight: FK 205, departs: "09:15", cabin: business, price: 14200}]

turns:
  - say: Find business-class flights from Delhi to Mumbai between 10k and 20k

expect:
  calls:
    - tool: search_flights
      args: {origin: Delhi, destination: Mumbai, cabin: business, min_price: 10000, max_price: 20000}
  reply: {$contains: FK 205}
  tool_calls: 1
