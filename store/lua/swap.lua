-- Replaces a value if it is the expected one. Returns {'ok'}, or {'differs'} and the value if there is one.
local had, old, keep, new, ttl = unpack(ARGV)
local current = redis.call('GET', KEYS[1])
if current ~= (had == '1' and old) then
  return current and {'differs', current} or {'differs'}
end
if keep == '0' then
  redis.call('DEL', KEYS[1])
elseif ttl == '0' then
  redis.call('SET', KEYS[1], new)
else
  redis.call('SET', KEYS[1], new, 'PX', ttl)
end
return {'ok'}
