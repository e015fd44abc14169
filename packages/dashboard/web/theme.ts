import { createContext } from 'preact';
import { useEffect, useState } from 'preact/hooks';

export type Theme = 'light' | 'dark';

export const ThemeContext = createContext<Theme>('light');

const STORAGE_KEY = 'snug-theme';
const storage = openStorage();
const systemPrefersDark = matchMedia('(prefers-color-scheme: dark)');

/** Follows the system until the user chooses. */
export function useTheme(): [Theme, () => void] {
  const [theme, setTheme] = useState(applyTheme);
  useEffect(() => {
    const follow = (): void => setTheme(applyTheme());
    systemPrefersDark.addEventListener('change', follow);
    return () => systemPrefersDark.removeEventListener('change', follow);
  }, []);
  const toggle = (): void => {
    storage.setItem(STORAGE_KEY, theme === 'dark' ? 'light' : 'dark');
    setTheme(applyTheme());
  };
  return [theme, toggle];
}

/** A canvas cannot read CSS variables, so an element resolves one for it. */
export function themeColour(variable: string): string {
  const probe = document.body.appendChild(document.createElement('span'));
  probe.style.color = `var(--${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function applyTheme(): Theme {
  const chosen = storage.getItem(STORAGE_KEY);
  const theme = chosen === 'dark' || (chosen !== 'light' && systemPrefersDark.matches) ? 'dark' : 'light';
  document.documentElement.style.colorScheme = theme;
  return theme;
}

/** A browser that blocks site data throws at the first touch. The choice then lasts until a reload. */
function openStorage(): Pick<Storage, 'getItem' | 'setItem'> {
  try {
    return localStorage;
  } catch {
    let chosen: string | null = null;
    return { getItem: () => chosen, setItem: (_, value) => (chosen = value) };
  }
}
