// A gateway's documented renaming, stated apart from the product's own code.
const URI_KEYS = ['uri', 'uriTemplate', 'resourceUri'];
const NAMED_LISTS = ['tools', 'prompts'];

export const UNCHANGED = { name: (own) => own, uri: (own) => own, undo: (answer) => answer };

export function renamingOf(slug) {
  const [names, uris, pages] = [`${slug}__`, `omp://${slug}/`, `ui://${slug}/`];
  const without = (prefix, text) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : `${text}, which was not renamed`;
  const ownUri = (uri) =>
    uri.startsWith(pages) ? `ui://${without(pages, uri)}` : without(uris, uri);

  function undo(value, key?) {
    if (typeof value === 'string') return URI_KEYS.includes(key) ? ownUri(value) : value;
    if (typeof value !== 'object' || value === null) return value;
    if (!Array.isArray(value)) {
      return Object.fromEntries(Object.entries(value).map(([at, item]) => [at, undo(item, at)]));
    }
    const items = value.map((item) => undo(item));
    return NAMED_LISTS.includes(key)
      ? items.map((item) => ({ ...item, name: without(names, item.name) }))
      : items;
  }

  return { name: (own) => names + own, uri: (own) => uris + own, undo };
}
