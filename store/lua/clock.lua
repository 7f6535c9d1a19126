-- Every time is in Unix microseconds by Redis's clock, so the replicas' clocks never matter.
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
