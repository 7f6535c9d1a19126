description: The agent asks for what it wasn't told, and doesn't guess.
from: rohit

tools:
  search_flights:
    result: [{flight: FK 101, departs: "07:00", cabin: economy, price: 5400}]

turns:
  - say: I need a flight to Goa
    expect:
      asks: {$matches: '(?i)from|depart|leav'}
      never: [search_flights]
  - answer: Pune
    expect:
      calls: [{tool: search_flights, args: {origin: Pune, destination: Goa}}]
      reply: {$contains: FK 101}
