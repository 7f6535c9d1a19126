-- Returns {'ok', now, the time until the first later wake or -1}, then an id and its wake for up to ARGV[1] due threads.
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'WITHSCORES', 'LIMIT', '0', ARGV[1])
local later = redis.call('ZRANGEBYSCORE', KEYS[1], now + 1, '+inf', 'WITHSCORES', 'LIMIT', '0', '1')
local reply = {'ok', now, later[2] and later[2] - now or -1}
for i = 1, #due, 2 do
  reply[i + 3], reply[i + 4] = due[i], tonumber(due[i + 1])
end
return reply
