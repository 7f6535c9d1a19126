-- Removes a pin unless it was pinned within min_age. Returns {'ok'} or {'kept'}.
local pin, pins = unpack(KEYS)
local member, min_age = unpack(ARGV)
local pinned = redis.call('ZSCORE', pins, member)
if not pinned or now - pinned < tonumber(min_age) then return {'kept'} end
redis.call('UNLINK', pin)
redis.call('ZREM', pins, member)
return {'ok'}
