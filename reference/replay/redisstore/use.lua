-- Offers one nonce, atomically and in constant time. Returns {answer, detail}.
--
-- All state is one hash with no TTL, so it is lost whole or not at all:
--   server      the run of Redis that the state is complete for
--   horizon     what every verifier that shares the hash must agree on
--   doubted     messages that expire up to this time may have been seen and lost
--   forgotten   the latest expiry of any nonce pruned
--   n:DIGEST    a nonce's expiry
--   o:OWNER     how many of the queued nonces are that owner's
--   q:NUMBER    DIGEST, expiry and any OWNER, queued for pruning from head up to tail
local key, digest = KEYS[1], ARGV[1]
local now, expiry = tonumber(ARGV[2]), tonumber(ARGV[3])
local horizon, spread, capacity = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local firstUse, since, owner = ARGV[7] == '1', tonumber(ARGV[8]), ARGV[9]
local NEVER, PRUNE_PER_USE = -2 ^ 53, 4

local state = redis.call('HMGET', key, 'server', 'horizon', 'doubted', 'forgotten', 'head', 'tail')
local doubted, forgotten = tonumber(state[3]) or NEVER, tonumber(state[4]) or NEVER
local head, tail = tonumber(state[5]) or 0, tonumber(state[6]) or 0
if state[2] and tonumber(state[2]) ~= horizon then
  return {'horizon', state[2]}
end

-- After a flush, restart or failover, any message accepted until now may be missing.
local info = redis.call('INFO', 'server') .. redis.call('INFO', 'replication')
local server = info:match('run_id:(%x+)') .. info:match('master_replid:(%x+)')
if state[1] ~= server then
  if state[1] or not firstUse then
    local redisNow = (redis.call('TIME')[1] + 1) * 1000
    doubted = math.max(doubted, math.max(now, redisNow) + horizon + spread)
  end
  redis.call('HSET', key, 'server', server, 'horizon', horizon, 'doubted', doubted)
end
if digest == '' then
  return {'open', ''}
end

-- The queue is in order of arrival, which is not quite that of expiry. A live nonce at its
-- head goes to the back if it outlives this one or room is short, to uncover those behind it.
for _ = 1, math.min(PRUNE_PER_USE, tail - head) do
  local entry = redis.call('HGET', key, 'q:' .. head)
  local oldest, itsExpiry, itsOwner = entry:match('(%S+) (%S+) ?(%S*)')
  local live = tonumber(itsExpiry) >= now
  if live and tonumber(itsExpiry) <= expiry and tail - head < capacity then
    break
  end
  if live then
    redis.call('HSET', key, 'q:' .. tail, entry)
    tail = tail + 1
  end
  -- A Redis that is out of memory runs a script only if its first write deletes.
  redis.call('HDEL', key, 'q:' .. head)
  if not live then
    if redis.call('HGET', key, 'n:' .. oldest) == itsExpiry then -- else it has been used anew
      redis.call('HDEL', key, 'n:' .. oldest)
    end
    if itsOwner ~= '' and redis.call('HINCRBY', key, 'o:' .. itsOwner, -1) <= 0 then
      redis.call('HDEL', key, 'o:' .. itsOwner)
    end
    forgotten = math.max(forgotten, tonumber(itsExpiry))
  end
  head = head + 1
  redis.call('HSET', key, 'head', head, 'tail', tail, 'forgotten', forgotten)
end

-- A message cannot have been accepted before the last loss if it expires after doubted, or if
-- it became valid after the loss. As doubted is a horizon past the loss, one comparison tests both.
local reach = math.max(expiry, since + horizon)
local held = tonumber(redis.call('HGET', key, 'n:' .. digest))
if (held and held >= math.min(now, expiry)) or expiry <= forgotten then
  return {'seen', ''}
elseif reach <= doubted then
  return {'quarantine', string.format('%.0f', doubted - reach + 1)}
elseif tail - head >= capacity then
  return {'full', ''}
elseif owner ~= '' then
  -- A count can exceed the queue, if a verifier that knows no owners has pruned it.
  local owned = math.min(tonumber(redis.call('HGET', key, 'o:' .. owner)) or 0, tail - head)
  if owned >= capacity - (tail - head) then
    return {'quota', ''}
  end
  redis.call('HSET', key, 'o:' .. owner, owned + 1)
end
redis.call('HSET', key, 'n:' .. digest, ARGV[3], 'q:' .. tail, digest .. ' ' .. ARGV[3] .. ' ' .. owner, 'tail', tail + 1)
return {'unseen', ''}
