import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { makeVisible } from '../../../domain/review/visible.js';
import { IconButton } from './button.js';
import './chip.css';

interface ChipProps {
  /** The chip's button is labelled "Remove <label>". */
  readonly label: string;
  readonly onRemove?: (() => void) | undefined;
  readonly children: ReactNode;
}

export const Chip = ({ label, onRemove, children }: ChipProps) => (
  <span className="well chip">
    {children}
    {onRemove && <IconButton icon={X} label={`Remove ${makeVisible(label)}`} onClick={onRemove} />}
  </span>
);
