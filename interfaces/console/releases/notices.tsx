// What a server's page and its review say of its releases.
import { differsFromRelease, provenanceOf } from '../../client/release-words.js';
import type { GroupsPage, PendingCapability, Server } from '../api.js';
import { SettingsEdits } from '../diff/differences.js';
import { useChanges } from '../review/use-decisions.js';
import { LinkButton } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { dateTime } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Text, TextIn } from '../ui/text.js';
import { releasePage } from './release-parts.js';

export const WaitingReleases = ({ server: { slug, waitingReleases } }: { server: Server }) =>
  waitingReleases.map(({ id, label }) => (
    <Notice
      key={id}
      title={<Text>{`The release ${label} waits for review`}</Text>}
      actions={<LinkButton href={releasePage(slug, id)}>Open the release</LinkButton>}
    />
  ));

export const Provenance = ({ capabilities }: { capabilities: readonly PendingCapability[] }) =>
  provenanceOf(capabilities, dateTime).map((remark) => (
    <TextIn key={remark} as="p" className="remark muted" text={remark} />
  ));

/** How what was deployed differs from the release that was approved. */
export function FromRelease({ server, review }: { server: Server; review: GroupsPage }) {
  const differs = review.items.some(({ capabilities }) => capabilities.some(differsFromRelease));
  return useChanges(server, review.revision, differs).data?.items.map((change) => (
    <SettingsEdits
      key={keyOf(change)}
      title={`How ${change.name} differs from the release ${change.release?.label}`}
      edits={change.editsFromRelease ?? []}
    />
  ));
}
