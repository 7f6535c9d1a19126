-- Returns {'ok'} or {'conflict'}. From ARGV[3] on come the fields to set.
local id, updated = ARGV[1], ARGV[2]
if redis.call('EXISTS', thread) == 1 then return {'conflict'} end
with_args('HSET', 3)
redis.call('ZADD', wake, now, id)
redis.call('ZADD', activity, updated, id)
if redis.call('HGET', thread, 'flag') then redis.call('ZADD', flagged, updated, id) end
return {'ok'}
