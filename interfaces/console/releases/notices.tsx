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

/** Says once each thing that is known of these texts, and of which if that is not all. */
export function Provenance({ capabilities }: { capabilities: readonly PendingCapability[] }) {
  const remarks = capabilities.flatMap((each) =>
    provenanceOf(each, dateTime).map((remark) => ({ remark, name: each.name })),
  );
  return Array.from(
    Map.groupBy(remarks, ({ remark }) => remark),
    ([remark, of]) => {
      const whose =
        of.length < capabilities.length ? `${of.map(({ name }) => name).join(', ')}: ` : '';
      return <TextIn key={remark} as="p" className="remark muted" text={whose + remark} />;
    },
  );
}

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
