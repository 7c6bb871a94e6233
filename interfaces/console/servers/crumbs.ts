export const SERVERS_CRUMB = [{ href: '/servers', label: 'Servers' }];
