-- Returns {'ok'}, or {'differs', the value} if another was pinned first. Either way the pin's age starts afresh.
local pin, pins = unpack(KEYS)
local key, value, owner = unpack(ARGV)
local first_owner, current = unpack(redis.call('HMGET', pin, 'owner', 'value'))
if not first_owner then redis.call('HSET', pin, 'owner', owner, 'value', value) end
redis.call('ZADD', pins, now, (first_owner or owner) .. key)
if first_owner and current ~= value then return {'differs', current} end
return {'ok'}
