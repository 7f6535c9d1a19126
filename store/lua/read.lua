-- Returns {'missing'}, or {'ok'} and up to limit events that follow after. An after of -1 reads what a claim loads.
local after, limit = tonumber(ARGV[1]), tonumber(ARGV[2])
local seq, through, open = unpack(redis.call('HMGET', thread, 'seq', 'through', 'open'))
if not seq then return {'missing'} end
if after < 0 then return load_events({'ok'}, through, open, tonumber(seq)) end
return range({'ok'}, after + 1, tonumber(seq), limit)
