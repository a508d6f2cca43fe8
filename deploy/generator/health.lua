local function verdict(status, message)
  return {status = status, message = message or ""}
end

local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local function holds(name)
  return conditions[name] ~= nil and conditions[name].status == "True"
end

local paused = (obj.metadata.annotations or {})["steward.operators/paused"]
if paused == "true" or paused == "True" or paused == "TRUE" then
  return verdict("Suspended", "The annotation steward.operators/paused is true.")
end

local ready = conditions["Ready"]
-- Another operator's CRD may prune either.
local seen = status.observedGeneration or (ready and ready.observedGeneration)
if ready == nil or (seen ~= nil and seen < obj.metadata.generation) then
  return verdict("Progressing", "The operator has yet to report on this spec.")
end
if holds("Stalled") then
  return verdict("Degraded", ready.message)
end
-- What is stopped as asked is not Ready, and healthy like a Deployment with no replicas. Only we write NoWarnings.
local is_stopped = conditions["NoWarnings"] ~= nil and not holds("Reconciling")
if holds("Ready") or is_stopped then
  return verdict("Healthy", ready.message)
end
return verdict("Progressing", ready.message)
