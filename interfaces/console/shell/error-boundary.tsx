import { Component, type ReactNode } from 'react';
import { ErrorState } from '../ui/states.js';

/** Catches a screen that fails, as one does whose files an upgrade has replaced. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    const { error } = this.state;
    if (error === undefined) return this.props.children;
    return <ErrorState query={{ error, refetch: () => location.reload() }} />;
  }
}
