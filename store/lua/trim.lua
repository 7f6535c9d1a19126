-- Removes the fields from ARGV[3] on, if the summary is still the one that they were chosen by.
-- Returns {'ok'} or {'conflict'}.
local through, open = unpack(redis.call('HMGET', thread, 'through', 'open'))
if through ~= ARGV[1] or open ~= ARGV[2] then return {'conflict'} end
with_args('HDEL', 3)
return {'ok'}
