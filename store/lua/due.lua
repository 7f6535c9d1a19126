-- Returns {'ok'}, then an id and the time from now for up to ARGV[1] due threads, and for the first that isn't due.
local reply = {'ok'}
local function add(entries)
  for i = 1, #entries, 2 do
    reply[#reply + 1] = entries[i]
    reply[#reply + 1] = entries[i + 1] - now
  end
end
add(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'WITHSCORES', 'LIMIT', '0', ARGV[1]))
add(redis.call('ZRANGEBYSCORE', KEYS[1], now + 1, '+inf', 'WITHSCORES', 'LIMIT', '0', '1'))
return reply
