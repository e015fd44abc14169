import { render, type JSX } from 'preact';
import { Header } from './header.tsx';
import { Overview } from './overview/overview.tsx';
import { useRoute } from './route.ts';
import { ThemeContext, useTheme } from './theme.ts';
import { Workload } from './workload/workload.tsx';

function App(): JSX.Element {
  const route = useRoute();
  const [theme, toggleTheme] = useTheme();
  return (
    <ThemeContext.Provider value={theme}>
      <Header onToggleTheme={toggleTheme} />
      <main>
        {route.vpaKey ? (
          <Workload key={route.vpaKey} vpaKey={route.vpaKey} />
        ) : (
          <Overview query={route.query} />
        )}
      </main>
    </ThemeContext.Provider>
  );
}

render(<App />, document.body);
