-- While next_attempt_at equals this, it is the end of a replica's hold on the message, which is
-- being sent, and not the time of an attempt.
alter table webhook_deliveries add column claimed_until timestamptz;
