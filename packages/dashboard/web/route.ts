import { useEffect, useState } from 'preact/hooks';

/** The address holds all of the page's state: `#/?filter=risk` or `#/namespace/vpa`. */
export interface Route {
  vpaKey: string;
  query: URLSearchParams;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [path = '', search = ''] = hash.replace(/^#\/?/, '').split('?');
  return { vpaKey: /^[\w-]+\/\w[\w.-]*$/.test(path) ? path : '', query: new URLSearchParams(search) };
}

/** A change of search or filter starts again from the first page. */
export function overviewLink(query: URLSearchParams, changes: Record<string, string>): string {
  const entries = Object.entries({ ...Object.fromEntries(query), page: '', ...changes });
  return `#/?${new URLSearchParams(entries.filter(([, value]) => value !== '')).toString()}`;
}
