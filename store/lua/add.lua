-- Returns {'ok', the sum}. The sum is read back as text, since a Lua number can't hold every integer.
local n, ttl = unpack(ARGV)
if ttl ~= '0' then redis.call('SET', KEYS[1], '0', 'NX', 'PX', ttl) end
redis.call('INCRBY', KEYS[1], n)
return {'ok', redis.call('GET', KEYS[1])}
