import { isAllowance, suggestionInWords } from '../../../domain/server/allowance-words.js';
import { ALLOWANCES } from '../../../domain/server/allowances.js';
import type { Server } from '../api.js';
import { ActionRow, Card } from '../ui/page.js';
import { OfferedEdit } from './offered-edit.js';

/** Many servers show these signs and need nothing, so they stand apart from the notices. */
export const Suggestions = ({ server }: { server: Server }) =>
  server.suggestions.length > 0 && (
    <Card title="Suggestions" description="If the server works as it is, it needs none of these.">
      {server.suggestions.map(({ setting, value, message }) => {
        const words = suggestionInWords({ setting, value });
        return (
          <div key={setting} role="group" aria-label={words}>
            <ActionRow title={words} hint={message}>
              <OfferedEdit
                server={server}
                edit={{ [setting]: value }}
                label={value === false ? 'Turn off' : 'Turn on'}
                title={words}
              >
                <p>{isAllowance(setting) ? ALLOWANCES[setting].about : message}</p>
              </OfferedEdit>
            </ActionRow>
          </div>
        );
      })}
    </Card>
  );
