// Turns the stand-in's plain data into EventStoreDB's protocol messages, and back.
import gossip from '@eventstore/db-client/generated/gossip_pb.js';
import shared from '@eventstore/db-client/generated/shared_pb.js';
import streams from '@eventstore/db-client/generated/streams_pb.js';
import { Metadata } from '@grpc/grpc-js';

const { AppendResp, ReadResp } = streams;

const identifier = (stream) => new shared.StreamIdentifier().setStreamName(Buffer.from(stream));
const at = (message, position) =>
  message.setCommitPosition(String(position)).setPreparePosition(String(position));

export const streamName = (options) =>
  Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();

export function expectation(options) {
  if (options.hasRevision()) return Number(options.getRevision());
  if (options.hasNoStream()) return -1;
  return options.hasStreamExists() ? 'exists' : 'any';
}

export const proposal = (message) => ({
  id: message.getId().getString(),
  type: message.getMetadataMap().get('type'),
  contentType: message.getMetadataMap().get('content-type'),
  data: Buffer.from(message.getData_asU8()),
  metadata: Buffer.from(message.getCustomMetadata_asU8()),
});

export function failure(code, exception, trailers = {}) {
  const metadata = new Metadata();
  for (const [key, value] of Object.entries({ exception, ...trailers })) {
    if (value !== undefined) metadata.set(key, String(value));
  }
  return { code, details: exception ?? 'failed', metadata };
}

export function appended(last, withPosition) {
  const success = new AppendResp.Success().setCurrentRevision(String(last?.revision ?? 0));
  if (last && withPosition) success.setPosition(at(new AppendResp.Position(), last.position));
  else success.setNoPosition(new shared.Empty());
  return new AppendResp().setSuccess(success);
}

export function conflict(expected, current) {
  const wrong = new AppendResp.WrongExpectedVersion();
  if (current < 0) wrong.setCurrentNoStream(new shared.Empty());
  else wrong.setCurrentRevision(String(current));
  if (expected === 'exists') wrong.setExpectedStreamExists(new shared.Empty());
  else if (expected < 0) wrong.setExpectedNoStream(new shared.Empty());
  else wrong.setExpectedRevision(String(expected));
  return new AppendResp().setWrongExpectedVersion(wrong);
}

export function recorded(event) {
  const record = at(new ReadResp.ReadEvent.RecordedEvent(), event.position)
    .setId(new shared.UUID().setString(event.id))
    .setStreamIdentifier(identifier(event.stream))
    .setStreamRevision(String(event.revision))
    .setData(event.data)
    .setCustomMetadata(event.metadata);
  record
    .getMetadataMap()
    .set('type', event.type)
    .set('content-type', event.contentType)
    .set('created', event.created);
  const read = new ReadResp.ReadEvent().setEvent(record).setCommitPosition(String(event.position));
  return new ReadResp().setEvent(read);
}

export const tombstoned = () => new streams.TombstoneResp().setNoPosition(new shared.Empty());
export const notFound = (stream) =>
  new ReadResp().setStreamNotFound(
    new ReadResp.StreamNotFound().setStreamIdentifier(identifier(stream)),
  );
export const confirmation = (id) =>
  new ReadResp().setConfirmation(new ReadResp.SubscriptionConfirmation().setSubscriptionId(id));
export const checkpoint = (position) =>
  new ReadResp().setCheckpoint(at(new ReadResp.Checkpoint(), position));
export const caughtUp = () => new ReadResp().setCaughtUp(new ReadResp.CaughtUp());

export function cluster(host, leaderPort) {
  const leader = new gossip.MemberInfo()
    .setState(gossip.MemberInfo.VNodeState.LEADER)
    .setIsAlive(true)
    .setHttpEndPoint(new gossip.EndPoint().setAddress(host).setPort(leaderPort));
  return new gossip.ClusterInfo().setMembersList([leader]);
}
